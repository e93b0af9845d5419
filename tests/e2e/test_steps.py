"""Steps: they need no head, each has its own share, and they are accounted."""

import os
import re
import signal
import subprocess

import pytest

from cluster import is_alive, wait_for
from mpi import MPI_ON_LOOPBACK, PMI2_RING, RING

UNTIL = "until [ -e {} ]; do sleep 0.02; done"


def batch(cluster, script, *options, **how):
    return cluster.run("sbatch", "--parsable", "-o", "out", *options,
                       stdin=f"#!/bin/bash\n{script}\n", **how).strip()


def appears(cluster, name):
    wait_for((cluster.work / name).exists, name)


def steps(cluster, fields, job="1"):
    return cluster.run("sacct", "-nPj", job, "-o", f"jobid,{fields}").splitlines()[2:]


def test_steps_start_stream_and_end_with_every_head_dead_and_through_restarts(solo):
    batch(solo, f"""touch began; {UNTIL.format("go")}
        seq 200000 | srun -N2 sh -c 'touch up$SLURM_PROCID; {UNTIL.format("gate")}; cat' |
            sort -n | uniq -c | awk '$1 == 2' | wc -l
        pbsdsh -u printenv MUSTER_NODE | sort | xargs; srun -N2 false; touch over""", "-N2")
    appears(solo, "began")
    wait_for(lambda: all(list(solo.directory.glob(f"{node}/spool-*/*.calls"))
                         for node in ("n1", "n2")), "both nodes to have the job")
    agents = {node: solo.pid(node) for node in ("n1", "n2")}
    solo.kill("head1")
    (solo.work / "go").touch()
    appears(solo, "up0")
    appears(solo, "up1")
    for node, pid in agents.items():
        os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not is_alive(pid), "the agent to die")
        folder = solo.directory / node
        solo.run("sh", "-c", f"cd {folder}; setsid muster-node -c $PWD/muster.conf >> log 2>&1 &")
    solo.open_gate()
    appears(solo, "over")
    assert solo.read("out").splitlines()[:2] == ["200000", "n1 n2"]
    solo.up().await_state("1.muster", "F")
    assert steps(solo, "state,exitcode,nodelist") == [
        "1.0|COMPLETED|0:0|n[1-2]", "1.1|COMPLETED|0:0|n[1-2]", "1.2|FAILED|1:0|n[1-2]"]


def test_an_srun_on_a_login_host_goes_on_with_no_head(solo):
    with solo.start("srun", "-N2", "sh", "-c", "while read line; do echo $line; done") as srun:
        for line in "with\n", "without\n":
            srun.stdin.write(line)
            srun.stdin.flush()
            assert [srun.stdout.readline(), srun.stdout.readline()] == [line] * 2
            if line == "with\n":
                solo.kill("head1")
        solo.up()
        assert srun.communicate()[0] == "" and srun.returncode == 0


@pytest.mark.root
def test_behind_a_firewall_steps_go_by_the_leader_and_the_status_says_so(solo):
    def nft(rules):
        subprocess.run(["/usr/sbin/nft", rules], check=True)

    nft("add table ip wall; add chain ip wall in { type filter hook input priority 0; };"
        "add rule ip wall in tcp dport 7478 reject with tcp reset")
    try:
        batch(solo, "srun printenv SLURMD_NODENAME | sort", "-N2", "--wait")
        assert solo.read("out") == "n1\nn2\n"
        wait_for(lambda: "n1: its steps fall back to the leader, since it cannot reach n2"
                 in solo.run("muster", "status"), "the warning")
    finally:
        nft("delete table ip wall")
    wait_for(lambda: batch(solo, "srun true", "-N2", "--wait") and not solo.status()["warnings"],
             "the warning to go")


def test_a_step_of_more_nodes_than_a_launcher_has_branches_is_a_tree(cluster):
    cluster.up("--heads", 1, "--nodes", 36, "--ncpus", 1)
    (cluster.work / "ring.c").write_text(PMI2_RING)
    cluster.run("cc", "ring.c", "-I/usr/include/slurm", "-lpmi2")
    said = cluster.run("srun", "-N36", "--mpi=pmi2", "sh", "-c", "echo $(cat) $(./a.out)",
                       stdin="x")
    assert sorted(said.splitlines()) == sorted(f"x {rank} {(rank + 1) % 36}" for rank in range(36))


def test_steps_wait_for_gpus_and_memory_and_are_woken(cluster):
    cluster.up("--heads", 1, "--nodes", 1, "--ncpus", 4, "--ngpus", 2)
    task = f"sh -c 'echo $CUDA_VISIBLE_DEVICES >> $0; {UNTIL.format('gate')}'"
    batch(cluster, f"""for i in 1 2 3; do srun -n1 --gpus=1 {task} gpus & done
        for i in 1 2; do srun -n1 --gres=none --mem=200 {task} memory & done; wait""",
          "-n4", "--gpus=2", "--mem=300")
    wait_for(lambda: cluster.read("out").count("step creation temporarily disabled") == 2, "two")
    assert sorted(cluster.read("gpus").split()) == ["0", "1"] and cluster.read("memory") == "\n"
    cluster.open_gate()
    assert cluster.await_state("1.muster", "F")["Exit_status"] == 0
    assert len(cluster.read("gpus").split()) == 3 and cluster.read("memory") == "\n\n"


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_tasks_and_exact_steps_have_cpus_of_their_own(solo):
    def cpus(*options):
        said = solo.run("salloc", "-N1", "-n2", "srun", *options, "grep", "Cpus_allowed_list",
                        "/proc/self/status")
        return sorted(line.split()[1] for line in said.splitlines())

    first, second = cpus()
    assert first.isdigit() and second.isdigit() and first != second
    [both] = cpus("-n1")
    assert not both.isdigit() and cpus("--cpu-bind=none") == [both] * 2
    assert cpus("-n1", "--exact") == [first]
    assert cpus(f"--cpu-bind=mask_cpu:{1 << int(second):x}") == [second] * 2
    assert "outside of job step" in solo.refusal("srun", "--cpu-bind=map_cpu:999", "true")


def test_each_way_that_a_step_ends_is_in_its_accounts(solo):
    hog = "/usr/bin/python3 -c 'import time; kept = b\"x\" * (%d << 20); time.sleep(%d)'"
    batch(solo, f"""srun -n1 -N1 sh -c 'kill -SEGV $$'; srun -n1 -N1 --mem=30 {hog % (90, 300)}
        srun -n1 -N1 -w n2 -J big {hog % (60, 0)}; srun sh -c 'touch up; exec sleep 300'
        srun sh -c 'touch last$SLURM_PROCID; exec sleep 300'""", "-N2")
    appears(solo, "up")
    assert solo.run("squeue", "-ho", "%i %j %N", "-s") == "1.3 sh n[1-2]\n1.batch batch n1\n"
    assert "Tasks=2" in solo.run("scontrol", "show", "step", "1.3")
    wait_for(lambda: re.fullmatch(r"1.3\|\d+K\n", solo.run("sstat", "-nPj1", "-ojobid,maxrss")),
             "a sample")
    solo.run("scancel", "1.3")
    appears(solo, "last0")
    appears(solo, "last1")
    solo.run("scancel", "1")
    solo.await_state("1.muster", "F")
    assert steps(solo, "state,exitcode") == [
        "1.0|CANCELLED|0:11", "1.1|OUT_OF_MEMORY|0:9", "1.2|COMPLETED|0:0", "1.3|CANCELLED|0:9",
        "1.4|CANCELLED|0:15"]
    name, node, peak = steps(solo, "jobname,maxrssnode,maxrss")[2].split("|")[1:]
    assert (name, node) == ("big", "n2") and int(peak[:-1]) > 60 << 10


def test_a_step_ends_with_its_srun_and_frees_its_share(solo):
    batch(solo, f"""srun sh -c 'echo $$ > new; mv new pid; exec sleep 300' & {UNTIL.format("pid")}
        kill -KILL $!; srun echo next""", "--wait")
    assert "next" in solo.read("out") and not is_alive(int(solo.read("pid")))


def test_sattach_shows_what_was_said_and_passes_input_on(solo):
    solo.await_state(batch(solo, "sleep 300", "-n2") + ".muster", "R")
    with solo.start("srun", "--jobid=1", "-n2", "sh", "-c",
                    "echo said; read line; echo $line; exit 4") as srun:
        assert [srun.stdout.readline(), srun.stdout.readline()] == ["said\n"] * 2
        assert "2 tasks, 1 nodes" in solo.run("sattach", "--layout", "1.0")
        assert "no such step" in solo.refusal("sattach", "1.1")
        attached = solo.attempt("sattach", "-l", "--output-filter=1", "1.0", stdin="typed\n")
        assert (attached.stdout, attached.returncode) == ("1: said\n1: typed\n", 4)
        assert srun.stdout.read() == "typed\n" * 2


def test_sbcast_copies_a_file_whole_and_replaces_none_unasked(solo):
    (solo.work / "data").write_bytes(os.urandom(5 << 20))
    job = batch(solo, "sleep 300")
    solo.await_state(f"{job}.muster", "R")
    solo.run("sbcast", "-j", job, "data", "copy")
    solo.run("cmp", "data", "copy")
    assert "--force" in solo.refusal("sbcast", "-j", job, "/bin/true", "copy")
    solo.run("sbcast", "-fpj", job, "/bin/true", "copy")
    solo.run("srun", "--jobid", job, "./copy")
    assert solo.run("srun", "-N2", f"--bcast={solo.work}/sent", "echo", "ran") == "ran\n" * 2
    assert wait_for(lambda: steps(solo, "jobname"), "the one step") == ["1.0|copy"]


@pytest.mark.parametrize("flavour, options, variables", [
    ("openmpi", "", {}), ("openmpi", "--mpi=pmix -m cyclic", {}), ("mpich", "", {}),
    ("mpich", "--mpi=pmix -m cyclic", {}),
    ("openmpi", "", {"OMPI_MCA_pmix_base_collect_data": "0",
                     "OMPI_MCA_pmix_base_async_modex": "1"})])
def test_srun_starts_mpi_programs_across_nodes(solo, flavour, options, variables):
    (solo.work / "ring.c").write_text(RING)
    solo.run(f"mpicc.{flavour}", "ring.c")
    said = solo.run("srun", "-N2", "-n4", *options.split(), "./a.out",
                    **MPI_ON_LOOPBACK, **variables)
    assert sorted(line.split()[:2] for line in said.splitlines()) == [
        [str(rank), "6"] for rank in range(4)]


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
@pytest.mark.parametrize("death", ["MPI_Abort(MPI_COMM_WORLD, 5)", "_exit(5)"])
def test_a_rank_that_dies_leaves_none_waiting(solo, flavour, death):
    (solo.work / "ring.c").write_text(
        RING.replace("    MPI_Allreduce", f"    if (rank == 3) {death};\n    MPI_Allreduce"))
    solo.run(f"mpicc.{flavour}", "ring.c")
    assert "*** STEP 1.0 ON n1 CANCELLED" in solo.refusal("srun", "-N2", "-n4", "./a.out",
                                                          **MPI_ON_LOOPBACK)


def test_a_file_of_programs_may_come_from_windows_and_its_mistakes_have_their_lines(solo):
    (solo.work / "good").write_bytes(b"\xef\xbb\xbf0\techo first\r\n\r\n  *  echo rank %t\r\n")
    said = solo.run("srun", "-n2", "--multi-prog", "good")
    assert sorted(said.splitlines()) == ["first", "rank 1"]
    (solo.work / "bad").write_text("0 true\none true\n")
    assert 'line 2: "one" names no tasks' in solo.refusal("srun", "--multi-prog", "bad")
