"""Who may do what, and what garbage does."""

import random
import ssl
import sys

import pytest

import wire
from cluster import Cluster

OWNER, OTHER = 61001, 61002  # ids without accounts, so that none has to be made


@pytest.fixture
def shared(cluster):
    cluster.share_programs()
    return cluster.up("--heads", 1, "--nodes", 1, "--ncpus", 2)


def head_address(cluster):
    return cluster.status()["heads"][0]["address"]


@pytest.mark.root
def test_a_job_runs_as_its_owner_and_touches_only_what_they_may(shared):
    shared.await_state(shared.submit("id -u; id -G", uid=OWNER), "F")
    assert shared.read("STDIN.o1") == f"{OWNER}\n{OWNER}\n"
    assert (shared.work / "STDIN.o1").stat().st_uid == OWNER

    (shared.top / "precious").write_text("intact")
    job = shared.submit("true", "-o", shared.top / "precious", uid=OWNER)
    assert "Permission denied" in shared.await_state(job, "F")["comment"]
    assert (shared.top / "precious").read_text() == "intact"


@pytest.mark.root
def test_a_user_cannot_touch_anothers_job_or_set_policy(shared):
    job = shared.submit("true", "-h", "-v", "TOKEN=hunter2", uid=OWNER)
    for command in (["qdel", job], ["qhold", job], ["qrls", job],
                    ["qmgr", "-c", "set server scheduling = false"]):
        result = shared.attempt(*command, uid=OTHER)
        assert result.returncode == 159 and "Unauthorized Request" in result.stderr
    for command in (["backup", "copy"], ["head", "remove", "head1"],
                    ["takeover", "--head", "head1", "--yes"]):
        assert "only a manager" in shared.refusal("muster", *command, uid=OTHER)
    assert "hunter2" not in shared.run("qstat", "-fw", job, uid=OTHER)
    assert shared.job(job, uid=OWNER)["Variable_List"]["TOKEN"] == "hunter2"
    assert shared.attempt("grep", "-rq", "hunter2", shared.directory, uid=OTHER).returncode != 0

    shared.qmgr(f"set server managers += {OTHER}@login")
    shared.run("qdel", job, uid=OTHER)


@pytest.mark.root
def test_the_kernel_says_who_a_user_is(shared):
    script = ("import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]);"
              "s.sendall(bytes.fromhex(sys.argv[2]))\n"
              "while b'manager' not in (reply := s.recv(999)): assert reply\nprint(reply)")
    reply = shared.run(sys.executable, "-c", script, shared.directory / "login/socket",
                       wire.stop_scheduling_as("root", 0).hex(), uid=OTHER)
    assert f"{OTHER}@login is none" in reply


def test_a_certificate_allows_only_what_its_role_does(solo):
    def say(host, data):
        return wire.answer(wire.dial(head_address(solo), solo.directory / host / "host.pem"), data)

    assert say("n1", wire.PING)
    assert not say("n1", wire.HELLO + wire.PING)
    assert not say("login", wire.REPORT + wire.PING)
    assert b"runs no job of root" in say("n1", wire.stop_scheduling_as("root", 0))
    assert "scheduling = True" in solo.qmgr("list server")
    assert say("login", wire.stop_scheduling_as("root", 0))
    assert "scheduling = False" in solo.qmgr("list server")


def test_only_tls_1_3_under_the_clusters_own_authority_gets_in(solo):
    address = head_address(solo)
    foreign = Cluster()
    try:
        foreign.up("--heads", 1, "--nodes", 0)
        assert not wire.answer(wire.dial(address, foreign.directory / "head1/host.pem"), wire.PING)
    finally:
        foreign.close()
    assert not wire.answer(wire.dial(address), wire.PING)
    assert b"leader" not in wire.answer(wire.dial_plain(address), wire.PING)
    with pytest.raises(OSError):
        wire.dial(address, solo.directory / "login/host.pem", ssl.TLSVersion.TLSv1_2)


def test_garbage_closes_that_connection_and_nothing_else(solo):
    job = solo.submit_gated()
    address, before = head_address(solo), solo.status()
    chance = random.Random(1)
    for garbage in [b"GET / HTTP/1.0\r\n\r\n", chance.randbytes(5000), bytes(100),
                    wire.frame(b"", size=2**31), wire.frame(b"\xff" * 50)]:
        assert not wire.answer(wire.dial_relay(solo.directory / "login/socket"), garbage)
        assert not wire.answer(wire.dial_relay(solo.directory / "head1/socket"), garbage)
        assert not wire.answer(wire.dial(address, solo.directory / "n2/host.pem"), garbage)
        assert len(wire.answer(wire.dial_plain(address), garbage)) <= 7  # at most a TLS alert

    for _ in range(300):
        mutant = bytearray(wire.stop_scheduling_as("root", 0).replace(b"false", b"maybe"))
        mutant[chance.randrange(8, len(mutant))] = chance.randrange(256)
        wire.answer(wire.dial_relay(solo.directory / "login/socket"), mutant)

    after = solo.status()
    assert (after["term"], after["nodes"]) == (before["term"], before["nodes"])
    assert after["heads"][0]["pid"] == before["heads"][0]["pid"]
    assert solo.job(job)["job_state"] == "R"
