"""What tests/slurm cannot ask the real Slurm: accounting, terminals, MPI, failover, and PBS."""

import os
import re
from pathlib import Path

import pytest

from cluster import BUILD, wait_for
from mpi import MPI_ON_LOOPBACK, RING
from terminal import terminal_of


def sbatch(cluster, *arguments, script=""):
    return cluster.run("sbatch", "--parsable", *arguments, stdin=script).strip()


def test_each_dialect_sees_and_controls_the_others_jobs(solo):
    ours, theirs = sbatch(solo, "-H", "--wrap", "true"), solo.submit("true", "-h", "-N", "pbs")
    assert solo.run("squeue", "-h", "-o", "%i %j %r") == "1 wrap JobHeldUser\n2 pbs JobHeldUser\n"
    solo.run("qrls", ours)
    solo.run("scancel", "-n", "pbs")
    assert solo.await_state("1.muster", "F")["Exit_status"] == 0
    assert solo.job(theirs)["deleted"]


def test_sacct_lists_jobs_their_scripts_and_elements(solo):
    solo.attempt("sbatch", "--wait", "-J", "a-rather-long-name", "-A", "lab", "--wrap", "exit 3")
    sbatch(solo, "--wait", "-a", "0-1", "--wrap", "true")
    sbatch(solo, "-H", "-a", "0-5%2", "--wrap", "true")
    assert solo.run("sacct", "-j", 1).splitlines() == [
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
        "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
        "1            a-rather-+      workq        lab          1     FAILED      3:0 ",
        "1.batch           batch                   lab          1     FAILED      3:0 "]
    assert solo.run("sacct", "-XnP", "-o", "jobid,state,nodelist").splitlines()[:4:3] == [
        "1|FAILED|n1", "5_[0-5%2]|PENDING|None assigned"]
    assert solo.run("sacct", "-Xnp", "-o", "jobid", "-s", "CD") == "2_0|\n2_1|\n"
    assert solo.run("sacct", "-n", "-S", "now+1day", "-s", "F,CD") == ""


def test_a_cancelled_array_of_a_million_is_one_line_and_those_that_ran(solo):
    job = sbatch(solo, "-a", "1-1000000%1", "--wrap", "sleep 300")
    solo.await_state("1[1].muster", "R")
    solo.run("scancel", job)
    solo.await_state("1[].muster", "F")
    assert solo.run("sacct", "-XnP", "-o", "jobid,state").splitlines() == [
        f"1_{index}|CANCELLED by {os.getuid()}" for index in ("[1-1000000%1]", 1)]


def test_squeue_prints_the_elements_of_a_huge_array_as_it_goes(solo):
    sbatch(solo, "-H", "-a", "1-4000000", "--wrap", "true")
    with solo.start("squeue", "-h", "-r", "-o", "%i") as squeue:
        assert [squeue.stdout.readline() for _ in range(2)] == ["1_1\n", "1_2\n"]
        status = Path(f"/proc/{squeue.pid}/status").read_text()
        squeue.kill()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 100_000


def test_an_option_that_muster_lacks_is_refused_or_warned_of_by_name(solo):
    script = "#!/bin/sh\n#SBATCH --network=ib\n#SBATCH --bb=x -t soon\n\n#SBATCH --colour\n"
    complaints = solo.refusal("sbatch", stdin=script).splitlines()
    assert sorted(line.split(": ")[1:4] for line in complaints) == [
        ["error", "line 3", "--bb is not supported"],
        ["error", "line 3", "Invalid --time specification"],
        ["error", "line 5", "unrecognized option '--colour'; --help lists the options"],
        ["warning", "line 2", "--network is ignored"]]
    assert "takeover is not supported: a follower" in solo.refusal("scontrol", "takeover")
    assert "QOS high is ignored" in solo.attempt("sbatch", "--qos", "high", "--wrap", "true").stderr


def test_the_command_line_overrides_an_options_rival_too(solo):
    sbatch(solo, "-H", "--mem", "2G", "--no-requeue",
           script="#!/bin/sh\n#SBATCH --mem-per-cpu 100 --requeue\n")
    job = solo.job("1.muster")
    assert (job["Resource_List"]["mem"], job["Rerunable"]) == ("2gb", "False")


def test_a_script_saved_on_windows_runs_like_a_clean_one(solo):
    sbatch(solo, "--wait", script="\ufeff#!/bin/sh\r\n\r\n#sbatch -o out\r\necho a\r\n")
    assert solo.read("out") == "a\n"


def test_gpus_features_and_the_node_in_a_files_name(cluster):
    cluster.up("--heads", 1, "--ngpus", 2)
    cluster.run("qmgr", stdin="create resource fast type = boolean, flag = h\n"
                "set node n2 resources_available.fast = true\n")
    sbatch(cluster, "--wait", "-C", "fast", "--gres=gpu:2", "-o", "%N",
           "--wrap", "echo $CUDA_VISIBLE_DEVICES")
    assert cluster.read("n2") == "0,1\n"
    assert cluster.run("sinfo", "-ho", "%N %G %f") == "n1 gpu:2 (null)\nn2 gpu:2 fast\n"


def test_steps_wait_for_each_others_cpus_and_spread_over_the_nodes(solo):
    task = "echo $SLURMD_NODENAME >> began; until [ -e gate ]; do sleep 0.05; done"
    job = sbatch(solo, "-N", 2, "-n", 4, "--wrap",
                 f"for i in 1 2 3 4 5; do srun -n 1 sh -c '{task}' & done; wait")
    wait_for(lambda: len(solo.read("began").split()) >= 4, "four steps")
    assert sorted(solo.read("began").split()) == ["n1", "n1", "n2", "n2"]
    solo.open_gate()
    solo.run("muster", "wait", job)
    assert len(solo.read("began").split()) == 5


@pytest.mark.parametrize("signal, launcher", [("B:USR1@55", "exec"), ("USR1@55", "srun")])
def test_a_job_is_warned_before_its_time_is_up(solo, signal, launcher):
    sbatch(solo, "--wait", "-t", 1, "--signal", signal, "-o", "out", "--wrap",
           f"{launcher} sh -c 'trap \"echo warned; exit 0\" USR1; while :; do sleep 0.05; done'")
    assert "warned" in solo.read("out").splitlines()


def test_a_requeued_job_knows_it(solo):
    job = sbatch(solo, "-o", "out", "--wrap", 'echo "${SLURM_RESTART_COUNT:-first}"; sleep 300')
    wait_for(lambda: solo.read("out"), "its first attempt")
    solo.run("scontrol", "requeue", job)
    wait_for(lambda: solo.read("out").endswith("\n1\n"), "its second attempt")


@pytest.mark.parametrize("launcher, flavour", [
    ("mpirun.openmpi", "openmpi"), ("mpirun.mpich", "mpich"), ("srun --mpi=pmi2", "mpich")])
def test_mpi_programs_span_the_nodes(two_hosts, launcher, flavour):
    (two_hosts.work / "ring.c").write_text(RING)
    two_hosts.run(f"mpicc.{flavour}", "ring.c")
    two_hosts.attempt("sbatch", "--wait", "-N", 2, "-n", 4, "-o", "out", "-e", "err",
                      "--wrap", f"{launcher} ./a.out", **MPI_ON_LOOPBACK)
    assert sorted(line.split()[:2] for line in two_hosts.read("out").splitlines()) == [
        [str(rank), "6"] for rank in range(4)], two_hosts.read("err")


def test_srun_gives_a_terminal_through_a_failover(trio):
    with terminal_of(trio, "srun", "--pty", "/bin/sh") as terminal:
        terminal.type("echo job$SLURM_JOB_ID $(tty)\n")
        terminal.expect("job1 /dev/pts/")
        trio.kill(trio.leader())
        terminal.type("exit 4\n")
        assert terminal.process.wait() == 4
    assert trio.run("sacct", "-nP", "-o", "state,exitcode") == "FAILED|4:0\n" * 2


def test_the_job_of_an_srun_that_is_killed_ends(solo):
    with solo.start("srun", "sh", "-c", "echo on; sleep 300") as srun:
        assert srun.stdout.readline() == "on\n"
    solo.await_state("1.muster", "F")


def test_an_operator_drains_a_node(solo):
    solo.run("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=bad fan")
    assert solo.run("sinfo", "-Rho", "%E %N").split() == ["bad", "fan", "n2"]
    solo.run("scontrol", "update", "NodeName=n2", "State=RESUME")
    assert solo.run("sinfo", "-ho", "%t %N") == "idle n[1-2]\n"


def test_an_options_other_name_does_all_that_the_option_does(solo):
    solo.run("sbatch", "-W", "-o", "out", "--tasks-per-node=2",
             "--wrap", "echo $SLURM_NTASKS_PER_NODE")
    assert solo.read("out") == "2\n"


def test_a_job_that_exports_nothing_has_the_variables_of_a_login(solo):
    for option in "--export=NONE", "--get-user-env=L":
        sbatch(solo, "-W", "-o", "out", option, "--wrap", 'echo "$LOGNAME"')
        assert solo.read("out").split()[0] == solo.run("id", "-un").strip()
    assert "login_environment" in solo.job("1.muster")


def test_a_cancelled_script_hears_of_its_step_and_does_not_wait_to_be_killed(solo):
    solo.qmgr("set queue workq kill_delay = 1000")
    job = sbatch(solo, "-o", "out", script="#!/bin/sh\ntrap : TERM\n"
                 "srun sh -c 'echo up; exec sleep 1000'\necho after $?\n")
    wait_for(lambda: solo.read("out"), "the step")
    solo.run("scancel", job)
    solo.await_state("1.muster", "F")
    assert re.search(r"after 143\n.*JOB 1 ON n1 CANCELLED AT", solo.read("out"))


def test_a_heterogeneous_job_says_what_its_components_cannot_have(solo):
    assert "share the first's --time" in solo.refusal("sbatch", "-t1", ":", "-t2", "--wrap", "true")
    assert "fixed size" in solo.refusal("sbatch", "-n1", ":", "--exclusive", "--wrap", "true")
    assert "128 components" in solo.refusal("sbatch", *[":"] * 128, "--wrap", "true")
    job = sbatch(solo, "-H", ":", "-n2", "--wrap", "true")
    assert solo.run("squeue", "-ho", "%D %C") == "2 3\n"
    assert "settled" in solo.refusal("scontrol", "update", f"JobId={job}", "NumTasks=2")


def test_seff_sets_what_a_job_has_used_against_what_it_held(solo):
    job = sbatch(solo, "-W", "-c", 2, "--mem", "1G", "--wrap", "true")
    report = dict(line.split(": ", 1) for line in solo.run("seff", job).splitlines())
    assert (report["State"], report["Cores per node"]) == ("COMPLETED (exit code 0)", "2")
    assert report["Memory Efficiency"].endswith("% of 1.00 GB")


def test_an_element_that_waits_is_cancelled_by_its_own_number(solo):
    sbatch(solo, "-H", "-a", "5-7", "--wrap", "true")
    solo.run("scancel", 3)
    assert solo.run("squeue", "-ho", "%i") == "1_[5,7]\n"


def test_a_refusal_is_in_slurms_words(solo):
    solo.qmgr("set queue workq resources_max.walltime = 60")
    said = "".join(solo.refusal("sbatch", option, "--wrap", "true")
                   for option in ("-pnone", "-c9", "-t5", "--gres=fpga", "--gpus=1"))
    assert "there is no partition none" in said
    assert not re.search("queue|chunk|ncpus|ngpus|walltime|select", said)


def test_a_node_that_is_set_down_stays_so_in_printed_settings(solo):
    solo.run("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=fan")
    settings = solo.qmgr("print node n2")
    solo.run("scontrol", "update", "NodeName=n2", "State=RESUME")
    solo.run("qmgr", stdin=settings)
    assert solo.run("sinfo", "-Rho", "%N %t %E") == "n2 down fan\n"


def test_a_listing_of_many_pages_has_each_job_once_and_in_order(solo):
    solo.qmgr("set server scheduling = false")
    solo.run(BUILD / "tests/load", "brief", 1200, 1)
    assert solo.run("squeue", "-ho", "%i").split() == [str(id) for id in range(1, 1201)]
    assert solo.run("squeue", "-hS", "-j", "-o", "%j").split() == [
        f"sample-{number}" for number in reversed(range(1200))]


def test_a_time_limit_over_the_partitions_is_refused_in_slurms_words(solo):
    solo.qmgr("set queue workq resources_max.walltime = 30m")
    assert "Requested time limit is invalid" in solo.refusal("sbatch", "-t100", "--wrap", "true")
