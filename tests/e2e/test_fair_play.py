"""An owner gains nothing on others by any command."""

import json
import os
import signal
from pathlib import Path

import pytest

from cluster import NOBODY, wait_for

pytestmark = pytest.mark.root


@pytest.fixture
def site(cluster):
    cluster.share_programs()
    cluster.up("--heads", 1, "--nodes", 1, "--ncpus", 1, "--mem", "4gb")
    cluster.qmgr("create queue idle preempt = suspend, enabled = true, started = true")
    return cluster


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def can_continue(pid):
    try:
        os.kill(pid, signal.SIGCONT)
    except ProcessLookupError:
        return False
    return True


def suspended_job(site):
    job = site.submit("echo $$ >> $PBS_JOBID.pids; exec sleep 600", "-q", "idle", uid=NOBODY)
    pid = wait_for(lambda: site.pids_of(job), "it to begin")[0]
    site.submit_gated()
    wait_for(lambda: is_stopped(pid), "it to be stopped")
    return job, pid


def test_no_signal_continues_a_suspended_job(site):
    job, pid = suspended_job(site)
    for command in ["qsig", "-s", "CONT", job], ["scancel", "-s", "CONT", job.partition(".")[0]]:
        assert "is suspended, and no signal continues it" in site.refusal(*command, uid=NOBODY)
    site.run("qsig", "-s", "WINCH", job, uid=NOBODY)
    assert is_stopped(pid) and site.job(job)["job_state"] == "S"
    site.open_gate()
    wait_for(lambda: not is_stopped(pid), "it to resume")


def test_a_job_that_is_continued_from_outside_is_stopped_again_and_then_ended(site):
    job, pid = suspended_job(site)
    os.kill(pid, signal.SIGCONT)
    wait_for(lambda: is_stopped(pid), "it to be stopped again")
    # A SIGCONT that comes while the shepherd is still stopping the job does not count against it.
    wait_for(lambda: not can_continue(pid), "it to be ended")
    assert "kept running while it was suspended" in site.await_state(job, "F")["comment"]


def test_a_task_waits_while_its_job_is_suspended(site):
    job, pid = suspended_job(site)
    task = ["pbs_tmrsh", "n1", f"ls {site.work}/gate"]
    with site.start(*task, uid=NOBODY, PBS_JOBID=job) as waiting:
        for _ in range(5):  # each is a turn of the leader and the agent, in which it could start
            site.run("qsig", "-s", "WINCH", job)
        assert waiting.poll() is None
        site.open_gate()
        assert waiting.communicate()[0] == f"{site.work}/gate\n"


def test_abandoned_tasks_hold_little_of_their_shepherds_memory(site):
    """A task is done once its pipe has taken 64 KiB of its output, and its shepherd the rest."""
    job = site.submit_gated("-l", "mem=2gb")
    os.symlink("/dev/zero", zeros := site.work / "zeros")
    site.run("bash", "-c", f"""exec 9> lock; flock 9
        for i in $(seq 100); do
            pbs_tmrsh n1 "cd $PWD; touch began$i; flock -s lock true
                head -c 300k {zeros}; touch done$i" 9>&- < /dev/null &
            until [ -e began$i ]; do sleep 0.005; done; kill -9 $!; wait
        done 2> /dev/null""", PBS_JOBID=job)

    def done():
        return len(list(site.work.glob("done*")))

    def blocked():
        return int(site.attempt("pgrep", "-c", "-r", "S", "-f", f"^head -c 300k {zeros}").stdout)

    wait_for(lambda: done() + blocked() == 100, "all to write what they can")
    assert site.run("pbs_tmrsh", "n1", "head -c 100000 /dev/zero", PBS_JOBID=job) == "\0" * 100000
    assert done() < 70


def test_a_priority_over_the_limit_is_lowered_or_refused(site):
    result = site.attempt("qsub", "-h", "-p", 1000, "--", "true", uid=NOBODY)
    job = result.stdout.strip()
    assert "max_user_priority of 0" in result.stderr and site.job(job)["Priority"] == 0

    # The words are those of Slurm 22.05.
    for *command, complaint in [
            ("sbatch", "--nice=-1000", "--wrap", "true",
             "sbatch: error: Batch job submission failed: Invalid --nice value"),
            ("srun", "--nice=-1", "true",
             "srun: error: Unable to allocate resources: Invalid --nice value"),
            ("scontrol", "update", "job=1", "nice=-3", "Access/permission denied for job 1")]:
        result = site.attempt(*command, uid=NOBODY)
        assert result.returncode == 1 and complaint in result.stderr
    assert list(site.jobs()) == [job]

    site.qmgr("set server max_user_priority = 10")
    assert "the job has 10" in site.attempt("qalter", "-p", 11, job, uid=NOBODY).stderr
    assert site.job(job)["Priority"] == 10
    site.run("sbatch", "-H", "--nice=-10", "--wrap", "true", uid=NOBODY)
    site.run("sbatch", "-H", "--nice=-1000", "--wrap", "true")
    assert [job["Priority"] for job in site.jobs().values()] == [10, 10, 1000]


def test_a_job_that_has_run_a_task_is_charged_though_its_script_never_started(site):
    site.qmgr("set server charge_min_walltime = 100")
    os.mkfifo(site.work / "pipe")
    job = site.submit("true", "-e", "pipe", "-o", "/proc/none/out")
    site.await_state(job, "R")
    site.run("pbs_tmrsh", "n1", "true", PBS_JOBID=job)
    site.run("cat", "pipe")
    assert site.await_state(job, "F")["charged_core_seconds"] == 100
    assert json.loads(site.run("muster", "usage", "--json"))[0]["jobs"] == 1
