"""A Slurm job is typed from end to end, and its user sees what the last release showed."""

import re
import signal

import pytest
from cluster import BUILD, ROOT, kill

CLUSTER = "--heads", 1, "--nodes", 3, "--ncpus", 8, "--mem", "16gb"

REQUESTS = ["", "-n 5", "-N 2", "-N 3 -n 3 -c 2", "-N 3 -n 2", "--ntasks-per-node 3",
            "-N 2 --ntasks-per-node 2", "-n 6 --ntasks-per-node 2", "-n 3 --mem 100",
            "-n 3 -c 2 --mem-per-cpu 1G", "-w n[2-3]",
            "-w n1 -N 2 -n 2", "-x n1,n2 -n 2", "-N 2 -G 2", "-n 2 --gpus-per-task 1",
            "-N 2 --gres gpu:2,disk:3", "-n 2 --gres disk", "-n 2 -C fast",
            "-L seat:2 -A grant -t 5 --nice=7 --no-requeue"]

# What differs between two jobs, or between the ways in which the releases describe one.
OWN = re.compile(r"[cmqs]time|obittime|comment|\w+_Path|Variable_List|resources_used|"
                 r"starter|dialect|tasks|node_resources|SLURM_(JOB_?ID|STEPS_FILE|TASK_PID)")

# The fields that the last release had as Slurm has them.
LETTERS = " ".join(f"%{letter}" for letter in "iFKjugaPqTtrRNBYDCmblVSkwZ")
LISTINGS = [("squeue", "-S", "i", "-t", "all", "-o", LETTERS),
            ("squeue", "-S", "i", "-r", "-o", LETTERS),
            ("squeue", "-S", "i", "-t", "all", "-O", "StdOut:99,StdErr:99,RestartCnt"),
            ("sacct", "-XP", "-s", "CD,F,CA,TO,OOM,PD", "-o",
             "JobID,JobName,User,Cluster,NNodes,NodeList,MaxRSS,Reason,ExitCode,Submit,End,"
             "Elapsed,Timelimit,CPUTime")]


def restart(release, *names):
    for name in names:
        kill(release.pid(name), signal.SIGTERM)
    release.up().await_agreement()


@pytest.fixture(params=["new", "old agents", "old"])
def site(request, cluster, old):
    (old if request.param == "old" else cluster).up(*CLUSTER)
    if request.param == "old agents":
        restart(old, "n1", "n2", "n3")
    cluster.run("muster", "apply", "-", stdin="""
        create resource fast type = boolean, flag = h
        create resource disk type = long, flag = nh
        create resource seat type = long, flag = q
        set server resources_available.seat = 2
        set node n1,n2,n3 resources_available.ngpus = 2, resources_available.disk = 3
        set node n2 resources_available.fast = true""")
    return cluster


def outcome(site, release, request):
    number = release.run("sbatch", "--parsable", "--wait", *request.split(),
                         "--wrap", "env | grep ^SLURM | sort").strip()
    variables = dict(line.split("=", 1) for line in site.read(f"slurm-{number}.out").splitlines())
    facts = {**variables, **site.job(f"{number}.muster")}
    for name in "select", "place":
        facts["Resource_List"].pop(name, None)
    return {name: value for name, value in facts.items() if not OWN.fullmatch(name)}


def test_a_request_gets_the_nodes_and_variables_that_it_got(site, old):
    for request in REQUESTS:
        now, before = outcome(site, site, request), outcome(site, old, request)
        assert {name: now.get(name) for name in before} == before, request


def test_a_warning_reaches_the_script_or_its_steps(site):
    script, steps = (site.run("sbatch", "--parsable", "-t1", f"--signal={whom}USR1@54",
                              "--wrap", "srun sleep 50").strip() + ".muster" for whom in ("B:", ""))
    assert site.await_state(script, "F")["Exit_status"] == 256 + signal.SIGUSR1
    assert site.await_state(steps, "F")["Exit_status"] == 128 + signal.SIGUSR1


def test_listings_read_as_they_did(site, old):
    for ending in "exit 0", "exit 3", "kill -TERM $$":
        site.attempt("sbatch", "-W", "-n3", "-N2", "--comment=note", "--wrap", ending)
    site.attempt("sbatch", "-W", "-o", "/none/out", "--wrap", "true")
    site.attempt("sbatch", "-W", "--mem=20", "--wrap", "tail /dev/zero")
    site.attempt("sbatch", "-W", "-a", "1-2", "--wrap", "exit $SLURM_ARRAY_TASK_ID")
    site.attempt("qsub", "-W", "block=true", "-l", "walltime=1", "--", "sleep", 60)
    held = site.run("sbatch", "--parsable", "-H", "-a", "1-9,20%3", "-N2", "--gres=gpu:1", "-t", 90,
                    "--wrap", "true").strip()
    other = site.run("sbatch", "--parsable", "-H", "--wrap", "true").strip()
    site.run("scancel", f"{held}_5", other)
    site.run("sbatch", "-d", f"afterok:{held}", "--wckey=key", "--wrap", "true")
    site.run("sbatch", "-b", "2099-01-01", "--mem=3G", "--wrap", "true")
    site.run("qsub", "-h", "-l", "sockets=1", "--", "true")
    site.await_state(site.submit_gated("-l", "select=1:ncpus=2+2:ncpus=1:ngpus=2"), "R")
    for command in LISTINGS:
        assert site.run(*command) == old.run(*command), command


def test_a_program_submits_and_reads_a_job_in_types(solo):
    solo.run("cc", "-o", "ranks", ROOT / "examples/ranks.c", "-I", ROOT / "include",
             "-L", BUILD / "lib", "-lmuster")
    asan = solo.run("sh", "-c", "ldd $0 | awk '/libasan/ { print $3 }'",
                    BUILD / "bin/muster").strip()
    assert solo.run("./ranks", 3, "exit $SLURM_NTASKS", LD_LIBRARY_PATH=str(BUILD / "lib"),
                    LD_PRELOAD=asan) == "3 tasks: 2 on n1, 1 on n2; exit code 3\n"
