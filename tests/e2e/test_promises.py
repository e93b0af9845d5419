"""The five promises, on real processes."""

import os
import re
import signal

import pytest

from cluster import Stream, is_alive, kill, wait_for


@pytest.mark.parametrize("heads", [3, 5])
def test_killing_leader_after_leader_loses_and_repeats_nothing(cluster, heads):
    cluster.up("--heads", heads, "--ncpus", 4)
    cluster.qmgr("set server checkpoint_entries = 20")
    bystander = cluster.submit_gated("-r", "n", then="exit 7")
    with Stream(cluster) as stream:
        for _ in range(5):
            for _ in range(heads // 2):
                cluster.kill(cluster.leader())
                stream.advance()
            cluster.up()
    cluster.await_agreement()
    cluster.open_gate()
    assert cluster.await_state(bystander, "F")["Exit_status"] == 7
    assert len(cluster.pids_of(bystander)) == 1


def test_freezing_leader_after_leader_loses_and_repeats_nothing(trio):
    with Stream(trio) as stream:
        for _ in range(4):
            pid = trio.pid(trio.leader())
            os.kill(pid, signal.SIGSTOP)
            stream.advance()
            os.kill(pid, signal.SIGCONT)
            stream.advance()
    trio.await_agreement()


def test_killing_agents_under_load_loses_and_repeats_nothing(trio):
    with Stream(trio) as stream:
        for _ in range(4):
            trio.kill("n1", "n2")
            trio.up()
            stream.advance()


def test_a_job_outlives_every_head_and_its_agent(trio):
    job = trio.submit_gated("-N", "j", "-r", "n", then="echo done; exit 3")
    trio.kill("head1", "head2", "head3", "n1", "n2")
    trio.open_gate()
    wait_for(lambda: not is_alive(trio.pids_of(job)[0]), "the job to end")
    trio.up()
    finished = trio.await_state(job, "F")
    assert (finished["Exit_status"], finished["run_count"]) == (3, 1)
    assert trio.read("j.o1") == "done\n"


def test_a_restarted_agent_can_still_stop_its_jobs(solo):
    job = solo.submit_gated()
    solo.kill("n1")
    solo.up()
    solo.run("qdel", job)
    assert solo.await_state(job, "F")["Exit_status"] == 256 + signal.SIGTERM


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_without_a_majority_a_command_waits_says_why_and_fails(trio, how):
    job = trio.submit("true", "-h")
    lost = trio.followers()
    for pid in [trio.pid(name) for name in lost]:
        os.kill(pid, how)

    result = trio.attempt("qstat", job, MUSTER_TIMEOUT="3")
    waiting, failure = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (186, "")
    assert waiting.startswith("qstat: waiting: ")
    assert re.search(f"cannot reach .*{lost[0]}.*{lost[1]}", failure)

    assert trio.attempt("muster", "status").returncode == 1
    status = trio.status()
    assert status["leader"] is None
    assert set(lost) <= {head["name"] for head in status["heads"] if not head["reachable"]}


def test_a_waiting_command_goes_through_when_the_majority_returns(trio):
    trio.kill(*trio.followers())
    with trio.start("qsub", "--", "true") as waiting:
        assert "waiting" in waiting.stderr.readline()
        trio.up()
        assert waiting.communicate() == ("1.muster\n", "")


def test_an_unknown_outcome_can_be_asked_for_again(trio):
    trio.kill(*trio.followers())
    result = trio.attempt("qsub", "-h", "--", "true", MUSTER_TIMEOUT="1")
    request = re.search(r"outcome is unknown.*MUSTER_REQUEST_ID=(\S+)", result.stderr)[1]
    trio.up()
    for _ in range(2):
        assert trio.run("qsub", "-h", "--", "true", MUSTER_REQUEST_ID=request) == "1.muster\n"
        trio.kill(trio.leader())
        trio.up()
    assert list(trio.jobs()) == ["1.muster"]


def test_a_thawed_leader_does_not_answer_from_its_old_state(trio):
    old = trio.leader()
    pid = trio.pid(old)
    os.kill(pid, signal.SIGSTOP)
    job = trio.submit("true", "-h")
    with trio.start("qstat", job, MUSTER_SOCKET=str(trio.directory / old / "socket")) as asking:
        assert "waiting" in asking.stderr.readline()
        os.kill(pid, signal.SIGCONT)
        assert job in asking.communicate()[0]


def test_a_command_waits_for_its_relay_to_restart(solo):
    with solo.start("muster-node", "--config", solo.directory / "login/muster.conf") as second:
        kill(int(re.search(r"process (\d+) is using", second.communicate()[1])[1]))
    with solo.start("qsub", "--", "true") as waiting:
        assert "relay on this host is not running" in waiting.stderr.readline()
        solo.up()
        assert waiting.communicate()[0] == "1.muster\n"


def test_a_waiting_job_says_why_also_after_a_failover(trio):
    trio.submit_gated("-l", "select=2:ncpus=3", "-l", "walltime=10:00")
    wide = trio.submit("true", "-l", "select=2:ncpus=4")
    lengthy = trio.submit("true", "-l", "walltime=1:00:00")
    brief = trio.submit("true", "-l", "walltime=1:00")
    assert f"backfilled ahead of {wide}" in trio.await_state(brief, "F")["comment"]
    trio.kill(trio.leader())
    assert "ncpus (a chunk needs 4, the most on one node is 1)" in trio.job(wide)["comment"]
    assert f"would delay the reservation of {wide}" in trio.job(lengthy)["comment"]
    trio.open_gate()
    assert trio.await_state(lengthy, "F")["Exit_status"] == 0
