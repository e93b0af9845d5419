"""A move from PBS, for which a second muster stands in. tests/move has one from a real Slurm."""

import signal

import pytest
from cluster import NOBODY, Cluster, wait_for

pytestmark = pytest.mark.root

SCRIPT = """#!/bin/sh
#PBS -N overridden
echo "$PBS_JOBNAME$PBS_ARRAY_INDEX $(id -un) $WORD" >> "$PBS_O_WORKDIR/ran"
"""


@pytest.fixture
def pbs(cluster):
    old = Cluster()
    try:
        for each in old, cluster:
            each.share_programs()
            each.up("--heads", 1, "--nodes", 2, "--ncpus", 2, "--mem", "4gb")
            each.qmgr("set server scheduling = false")
        cluster.work = old.work
        (old.work / "job.sh").write_text(SCRIPT)
        (old.top / "pbs").mkdir()
        commands = {name: f'{name} "$@"' for name in "qstat qsub qhold qrls qdel qselect".split()}
        commands.update(pbsnodes='pbsnodes "$@"',
                        printjob='scontrol write batch_script "${2%%[[.]*}" -')
        for name, command in commands.items():
            (old.top / "pbs" / name).write_text(
                f"#!/bin/sh\nMUSTER_SOCKET={old.environment['MUSTER_SOCKET']} "
                f"exec {old.bin}/{command}\n")
            (old.top / "pbs" / name).chmod(0o755)
        old.mover = ["muster", "move", "pbs", "--bin", old.top / "pbs",
                     "--journal", old.top / "journal"]
        yield old
    finally:
        cluster.work = cluster.top / "work"
        old.close()


def qsub(shell, name, *options):
    return shell.run("qsub", "-N", name, "-v", f"WORD=of {name}", "-j", "oe", *options, "job.sh",
                     uid=NOBODY).strip()


def waiting(shell):
    return {job["Job_Name"]: job for job in shell.jobs().values() if job["job_state"] != "F"}


def test_jobs_and_nodes_move_and_each_job_runs_once(cluster, pbs):
    pbs.qmgr("set server scheduling = true")
    running = pbs.submit_gated("-N", "running", "-l", "host=n1", uid=NOBODY)
    pbs.qmgr("set server scheduling = false")
    first = qsub(pbs, "first", "-l", "select=2:ncpus=1:mem=100mb,walltime=600")
    qsub(pbs, "array", "-J", "1-5:2", "-W", f"depend=afterok:{first}")
    qsub(pbs, "held", "-h")
    qsub(pbs, "late", "-W", f"depend=afterany:{running}")
    before = waiting(pbs)

    assert "3 jobs would move" in cluster.run(*pbs.mover, "--dry-run")
    assert {**waiting(pbs), "running": None} == {**before, "running": None}  # whose use grows
    assert not waiting(cluster)

    said = cluster.run(*pbs.mover)
    assert "Job 5 stays in PBS: it depends on job 1" in said
    assert "n2: now in muster" in said and "n1: to move when the jobs there have ended" in said
    assert set(waiting(pbs)) == {"running", "late"}
    for name, job in waiting(cluster).items():
        for attribute in "euser", "ctime", "Resource_List", "Hold_Types", "Join_Path":
            assert job[attribute] == before[name][attribute]

    pbs.open_gate()
    pbs.await_state(running, "F")
    assert "The move is done" in cluster.run(*pbs.mover)
    cluster.qmgr("set server scheduling = true")
    wait_for(lambda: set(waiting(cluster)) == {"held"}, "the others to run")
    assert sorted(pbs.read("ran").splitlines()) == [
        "array1 nobody of array", "array3 nobody of array", "array5 nobody of array",
        "first nobody of first", "late nobody of late"]
    assert [path.name for path in pbs.work.glob("first.*")] == ["first.o2"]


@pytest.mark.parametrize("then", ["forth", "back"])
def test_a_move_that_is_killed_goes_on_or_is_undone(cluster, pbs, then):
    names = [f"j{number}" for number in range(12)]
    for name in names:
        qsub(pbs, name)
    # The mover stops for good when it comes to read the script of a held job for the fifth time.
    printjob = pbs.top / "pbs/printjob"
    plain = printjob.read_text()
    printjob.write_text(plain.replace("\n", f"""
        echo >> {pbs.work}/calls; [ "$(wc -l < {pbs.work}/calls)" != 17 ] || kill -9 $PPID
        """, 1))
    assert cluster.attempt(*pbs.mover).returncode == -signal.SIGKILL
    assert len(waiting(cluster)) == 4
    assert {job["job_state"] for each in (pbs, cluster) for job in waiting(each).values()} == {"H"}

    cluster.run(*pbs.mover, *["--back"] * (then == "back"))
    here, there = (cluster, pbs) if then == "forth" else (pbs, cluster)
    assert not waiting(there)
    assert [(name, job["job_state"]) for name, job in waiting(here).items()] == [
        (name, "Q") for name in names]


def test_jobs_go_back_with_their_owners(cluster, pbs):
    cluster.run(*pbs.mover)
    qsub(cluster, "second", "-W", f"depend=afterok:{qsub(cluster, 'first')}")
    assert "n[1-2]: now in PBS" in cluster.run(*pbs.mover, "--back")
    pbs.qmgr("set server scheduling = true")
    wait_for(lambda: not waiting(pbs), "the jobs to run")
    assert pbs.read("ran") == "first nobody of first\nsecond nobody of second\n"


def test_a_job_that_the_policy_refuses_stays_with_those_that_need_it(cluster, pbs):
    cluster.qmgr("set server resources_max.walltime = 1:00:00")
    qsub(pbs, "child", "-W", f"depend=afterany:{qsub(pbs, 'long', '-l', 'walltime=2:00:00')}")
    said = cluster.run(*pbs.mover)
    assert "Job 1 stays in PBS: walltime 02:00:00 is over" in said
    assert "Job 2 stays in PBS: dependencies tie it to job 1" in said
    assert waiting(pbs)["long"]["Hold_Types"] == "n"


def test_musters_own_commands_are_not_taken_for_the_old_ones(cluster, pbs):
    assert "name the folder" in cluster.refusal("muster", "move", "pbs", "--bin", cluster.bin)
    assert "only root" in cluster.refusal(*pbs.mover, uid=NOBODY)
