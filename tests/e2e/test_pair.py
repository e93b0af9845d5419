"""Two heads, with a witness and without."""

import os
import signal

import pytest

from cluster import Stream, wait_for


@pytest.fixture
def pair(cluster):
    return cluster.up("--heads", 2, "--nodes", 1, "--ncpus", 4)


def await_no_leader(cluster):
    wait_for(lambda: not cluster.status()["leader"], "the pair to stop")


def test_with_a_witness_failover_is_automatic(cluster):
    cluster.up("--heads", 2, "--witness", "--ncpus", 4)
    with Stream(cluster) as stream:
        for _ in range(4):
            cluster.kill(cluster.leader())
            stream.advance()
            cluster.up()
    cluster.await_agreement()
    assert "witness is elected" not in cluster.run("muster", "events")
    assert "never leads" in cluster.refusal("muster", "head", "transfer", "witness")
    assert not (cluster.directory / "witness/socket").exists()


def test_a_witness_with_the_only_whole_log_passes_it_on(cluster):
    cluster.up("--heads", 2, "--witness", "--nodes", 0)
    cluster.run("muster", "head", "transfer", "head1")
    cluster.kill("head2")
    job = cluster.submit("true", "-h")
    cluster.kill("head1")
    (cluster.directory / "head1").rename(cluster.top / "away")
    cluster.up()
    assert (cluster.leader(), list(cluster.jobs())) == ("head2", [job])
    assert "handing over to head2" in cluster.log("witness")


@pytest.mark.parametrize("victim", ["leader", "follower"])
def test_a_bare_pair_stops_until_told_and_becomes_whole_again(pair, victim):
    running = pair.submit_gated()
    lost = pair.leader() if victim == "leader" else pair.followers()[0]
    survivor = ({"head1", "head2"} - {lost}).pop()
    assert "nothing to take over" in pair.refusal("muster", "takeover", "--head", lost, "--yes")

    pair.kill(lost)
    await_no_leader(pair)
    assert f"muster takeover --head {survivor} --yes" in pair.attempt("muster", "status").stdout
    assert "cannot be reached" in pair.refusal("muster", "takeover", "--head", lost, "--yes")
    assert "nothing has been done" in pair.refusal("muster", "takeover", "--head", survivor)
    pair.run("muster", "takeover", "--head", survivor, "--yes", "--dir", pair.directory)
    alone = pair.submit("true", "-h")
    pair.kill(survivor)  # it must remember that it is alone

    pair.up().await_agreement()
    assert pair.leader() == survivor
    assert {id: job["job_state"] for id, job in pair.jobs().items()} == {running: "R", alone: "H"}
    pair.kill(survivor)
    await_no_leader(pair)
    pair.run("muster", "takeover", "--head", lost, stdin="yes\n")
    assert list(pair.jobs()) == [running, alone]


def test_the_head_that_was_left_behind_never_leads_alone(pair):
    pair.qmgr("set server fence_command = true")
    pair.run("muster", "head", "remove", "head2")  # a change of members brings a checkpoint, so
    pair.run("muster", "head", "add", "head2")  # head2 will know of the command when it starts
    pair.await_agreement()
    pair.kill("head2")
    job = pair.submit("true", "-h")
    pair.kill("head1")

    config = pair.directory / "head2/muster.conf"
    with pair.start("musterd", "--config", config):
        wait_for(lambda: pair.head("head2")["role"] == "candidate", "head2 to stand")
        assert pair.attempt("qstat", MUSTER_TIMEOUT="4").returncode == 186
    pair.up().await_agreement()
    assert list(pair.jobs()) == [job]


def test_takeover_waits_until_fencing_has_succeeded(pair):
    fence = pair.work / "fence"
    fence.write_text(f'#!/bin/sh\n[ -e {pair.work}/power ] || {{ echo "no power"; exit 1; }}\n')
    fence.chmod(0o755)
    pair.qmgr(f"set server fence_command = {fence}, fence_delay = 0")
    pair.await_agreement()
    frozen = pair.pid("head1")
    os.kill(frozen, signal.SIGSTOP)
    wait_for(lambda: any("no power" in text for text in pair.status()["warnings"]), "a warning")
    assert pair.status()["leader"] is None

    (pair.work / "power").touch()
    assert pair.submit("true", "-h") == "1.muster"
    os.kill(frozen, signal.SIGCONT)
    pair.await_agreement()
    pair.await_event("head2 takes over alone, having fenced head1")


def test_a_head_that_was_removed_may_not_take_over(pair):
    pair.run("muster", "head", "remove", "head1")
    job = pair.submit("true", "-h")
    pair.down()
    (pair.directory / "login/known-heads").unlink()  # so that the relay still looks for head1
    (pair.directory / "head2").rename(pair.top / "away")
    with pair.start("muster", "up", "--dir", pair.directory):
        wait_for(lambda: any(head["reachable"] for head in pair.status()["heads"]), "head1")
        assert "acknowledged" in pair.refusal("muster", "takeover", "--head", "head1", "--yes")
    (pair.top / "away").rename(pair.directory / "head2")
    assert list(pair.up().jobs()) == [job]


def test_one_head_of_a_trio_may_not_take_over(trio):
    trio.kill("head1", "head2")
    await_no_leader(trio)
    assert "may lack jobs" in trio.refusal("muster", "takeover", "--head", "head3", "--yes")
    assert "Only 1 of 3 voters" in trio.status()["advice"]
