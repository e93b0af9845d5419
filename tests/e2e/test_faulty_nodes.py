"""One bad node does not eat the queue, and no user's jobs take a good one out."""

import contextlib

import pytest

import wire
from cluster import BUILD, wait_for

JOBS = 30
USERS = (61001, 61002, 61003)


def install_prologue(cluster, text, node="n1"):
    path = cluster.top / "prologue"
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    cluster.configure_node(node, f"prologue = {path}")


@contextlib.contextmanager
def flag_raised(cluster):
    (cluster.work / "flag").touch()
    yield
    (cluster.work / "flag").unlink()


@contextlib.contextmanager
def spool_moved(cluster):
    spool = next((cluster.directory / "n1").glob("spool-*"))
    spool.rename(cluster.top / "away")
    yield
    (cluster.top / "away").rename(spool)


def lookups_failing(cluster):
    cluster.kill("n1")
    cluster.run("muster", "up", "--dir", cluster.directory,
                LD_PRELOAD=str(BUILD / "lib/name_service.so"),
                ASAN_OPTIONS="verify_asan_link_order=0",
                NAME_SERVICE_OUTAGE=str(cluster.work / "flag"))
    return flag_raised(cluster)


def run_many(cluster, *options, **how):
    cluster.qmgr("set server scheduling = false")
    ids = [cluster.submit("echo $PBS_JOBID $MUSTER_ATTEMPT >> ran", *options, **how)
           for _ in range(JOBS)]
    cluster.qmgr("set server scheduling = true")
    wait_for(lambda: not cluster.run("qselect"), "the jobs to end")
    return list(cluster.jobs(*ids).values())


def assert_is_out(cluster, reason):
    listed = cluster.run("pbsnodes", "-l")
    assert listed.startswith(f"{'n1':20} offline cannot launch jobs: ") and reason in listed
    assert "n2" not in listed and reason in cluster.log("n1")
    assert reason in cluster.run("muster", "events").partition("n1 cannot launch jobs")[2]


def assert_returns(cluster):
    cluster.await_event("n1 can launch jobs again")
    assert cluster.await_state(cluster.submit("true", "-l", "host=n1"), "F")["Exit_status"] == 0


@pytest.mark.parametrize("fault, reason", [(spool_moved, "cannot write"),
                                           (lookups_failing, "the name service fails")])
def test_a_fault_of_the_node_costs_its_jobs_nothing(solo, fault, reason):
    with fault(solo):
        jobs = run_many(solo, "-r", "n")
        assert_is_out(solo, reason)
    assert {(job["Exit_status"], job["run_count"], job["exec_host"]) for job in jobs} == {
        (0, 1, "n2/0")}
    assert any("n1 could not launch it" in job["comment"] for job in jobs)
    assert [line.split()[1] for line in solo.read("ran").splitlines()] == ["1"] * JOBS
    assert_returns(solo)


@pytest.mark.parametrize("status, lost", [(1, 2), (2, 0)], ids=["aborts", "requeues"])
def test_a_node_whose_prologue_refuses_everything_leaves_after_a_few(solo, status, lost):
    install_prologue(solo, f"[ ! -e {solo.work}/flag ] || {{ echo no scratch; exit {status}; }}")
    with flag_raised(solo):
        jobs = run_many(solo)
        assert_is_out(solo, f"its prologue ended with status {status}: no scratch")
    assert sum(job["Exit_status"] != 0 for job in jobs) == lost
    assert_returns(solo)


@pytest.mark.parametrize("command", [["srun", "printenv", "SLURMD_NODENAME"],
                                     ["qsub", "-I", "--", "sh", "-c", "cat $PBS_NODEFILE"]])
def test_an_interactive_job_goes_to_another_node(solo, command):
    with spool_moved(solo):
        assert "n2" in solo.run(*command).split()


def test_a_wide_job_starts_again_when_its_second_node_is_faulty(solo):
    with spool_moved(solo):
        job = solo.submit("until [ -e gate ]; do sleep 0.05; done",
                          "-l", "select=1:host=n2+1:host=n1")
        wait_for(lambda: "attempt 1 was ended: node n1 could not" in solo.job(job)["comment"], "it")
    solo.open_gate()
    assert solo.await_state(job, "F")["Exit_status"] == 0


def test_a_node_that_cannot_record_a_new_leaders_term_says_why(trio):
    with spool_moved(trio):
        trio.kill(trio.leader())
        trio.await_node("n1", "offline")
        assert_is_out(trio, "cannot write")
    assert_returns(trio)


@pytest.mark.root
@pytest.mark.parametrize("options", [
    (), ("-o", "/proc/none/out"), ("-S", "/none")], ids=["refused", "no output", "no shell"])
def test_no_user_takes_a_node_out(solo, options):
    solo.share_programs()
    install_prologue(solo, f'[ "$2" != {USERS[0]} ]')
    for _ in range(10):
        solo.run("qsub", "-l", "host=n1", *options, stdin="true", uid=USERS[bool(options)])
    wait_for(lambda: not solo.run("qselect"), "the jobs to end")
    assert {job["Exit_status"] for job in solo.jobs().values()} == {-1}
    assert "cannot launch" not in solo.run("muster", "events")


@pytest.mark.root
def test_a_prologue_that_passes_the_probe_and_refuses_three_users_takes_the_node_out(solo):
    solo.share_programs()
    install_prologue(solo, '[ -n "$MUSTER_PROBE" ]')
    for uid in USERS[:2]:
        solo.await_state(solo.submit("true", "-l", "host=n1", uid=uid), "F")
    solo.submit("true", "-l", "host=n1", uid=USERS[2])
    solo.await_event("it has refused 3 different users in a row")


def test_a_name_service_that_hangs_keeps_no_host_from_the_heads(solo):
    solo.kill("n1")
    solo.run("muster", "up", "--dir", solo.directory, NAME_SERVICE_HANGS="1",
             LD_PRELOAD=str(BUILD / "lib/name_service.so"), ASAN_OPTIONS="verify_asan_link_order=0",
             NAME_SERVICE_OUTAGE=str(solo.work / "flag"))
    (solo.work / "flag").touch()
    with contextlib.ExitStack() as users:
        users.callback((solo.work / "flag").unlink)
        for _ in range(8):
            users.enter_context(wire.dial_relay(solo.directory / "n1/socket"))
        job = solo.submit("true", "-l", "host=n2")
        solo.await_state(job, "F")
        solo.kill("head1")
        solo.up()
        wait_for(lambda: "the leader of term 3" in solo.log("n1"), "it to find the leader")
