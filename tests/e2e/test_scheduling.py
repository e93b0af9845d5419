"""Placement, reasons and preemption on real daemons."""

import json
from pathlib import Path

from cluster import is_alive, wait_for


def why(cluster, job):
    return json.loads(cluster.run("muster", "why", job, "--json"))


def is_stopped(pid):
    """A shell whose child is stopped between vfork and exec waits for it, and is not shown as T."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return False
    if state != "D":
        return state == "T"
    return any(map(is_stopped, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def test_why_gives_the_same_reasons_after_a_failover(trio):
    first = trio.submit_gated("-l", "select=ncpus=4+ncpus=3,walltime=1:00:00")
    wide = trio.submit("true", "-l", "select=2:ncpus=4,walltime=600")
    lengthy = trio.submit("true", "-l", "walltime=2:00:00")
    brief = trio.submit_gated("-l", "walltime=600")
    keys = "position blocker blocked_by estimated_start nodes runners_up backfilled".split()

    def reasons():
        return [{key: value for key, value in why(trio, job).items() if key in keys}
                for job in (wide, lengthy, brief)]

    before = reasons()
    trio.kill(trio.leader())
    assert reasons() == before
    assert before[0] == {"position": 1, "blocker": "resources",
                         "estimated_start": why(trio, first)["started"] + 3600}
    assert before[2] == {"nodes": ["n2"], "backfilled": True, "runners_up": [
        {"node": "n1", "reason": "had 0 of ncpus free, and a chunk needs 1"}]}
    assert "2 have too little ncpus free" in trio.run("muster", "why", wide)
    assert "\n   Not Running: Insufficient" in trio.run("qstat", "-s")
    estimates = trio.run("qstat", "-T", wide)
    assert "Req'd   Start" in estimates and "--" not in estimates.split()[-1]


def test_mpiprocs_and_ompthreads_reach_the_job(solo):
    job = solo.submit('echo $(cat $PBS_NODEFILE) $OMP_NUM_THREADS > seen',
                      "-l", "select=1:ncpus=2:mpiprocs=2:ompthreads=1+1:mem=1 GB")
    solo.await_state(job, "F")
    assert solo.read("seen") == "n1 n1 n2 1\n"


def test_a_job_is_ended_past_its_cput(solo):
    job = solo.await_state(solo.submit("while :; do :; done", "-l", "cput=1"), "F")
    assert job["Exit_status"] == -28 and "exceeded limit 1" in job["comment"]


def test_with_cycles_jobs_wait_for_the_next_one(solo):
    solo.qmgr("set server sched_trigger = cycle, scheduler_iteration = 86400")
    solo.run("qstat")
    job = solo.submit("true")
    assert why(solo, job)["blocker"] == "cycle"
    solo.qmgr("set server scheduler_iteration = 1")
    solo.await_state(job, "F")
    solo.await_state(solo.submit("true"), "F")


def test_suspension_stops_the_processes_and_the_walltime_through_a_failover(trio):
    trio.qmgr("create queue idle preempt = suspend, enabled = true, started = true")
    trio.run("pbsnodes", "-o", "n2")
    idle = trio.submit_gated("-q", "idle", "-l", "ncpus=4,walltime=1:00:00")
    [pid] = trio.pids_of(idle)
    urgent = trio.submit("sleep 600")
    wait_for(lambda: is_stopped(pid), "the victim to stop")
    stopped_at = trio.job(urgent)["resources_used"]["walltime"]
    for _ in range(3):
        wait_for(lambda: trio.job(urgent)["resources_used"]["walltime"] > stopped_at, "a second")
        stopped_at = trio.job(urgent)["resources_used"]["walltime"]
    trio.kill(trio.leader(), "n1")
    trio.up()
    assert trio.job(idle)["job_state"] == "S" and is_stopped(pid)
    trio.open_gate()
    trio.run("qdel", urgent)
    job = trio.await_state(idle, "F")
    assert (job["Exit_status"], job["run_count"], trio.pids_of(idle)) == (0, 1, [pid])
    ran_s = job["charged_core_seconds"] // 4
    assert ran_s <= why(trio, idle)["ended"] - why(trio, idle)["started"] - 1


def test_a_requeued_victim_has_ended_before_the_job_begins(solo):
    solo.qmgr("create queue spare preempt = requeue, enabled = true, started = true")
    victim = solo.submit_gated("-q", "spare", "-l", "select=2:ncpus=2")
    [pid] = solo.pids_of(victim)
    job = solo.await_state(solo.submit(f"! kill -0 {pid}"), "F")
    assert job["Exit_status"] == 0 and not is_alive(pid)
    solo.open_gate()
    assert solo.await_state(victim, "F")["run_count"] == 2
