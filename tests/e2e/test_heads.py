"""Operating the heads, with jobs running and commands in flight."""

import random
import shutil
import signal

import pytest

from cluster import Stream, is_alive, kill, wait_for


def test_every_head_can_be_replaced_under_load(trio):
    with Stream(trio) as stream:
        for old, new in [("head1", "head4"), ("head2", "head5"), ("head3", "head6")]:
            trio.run("muster", "enroll", new, "--role", "head")
            trio.up()
            assert trio.run("muster", "head", "add", new).endswith(f"{new} votes.\n")
            trio.run("muster", "head", "transfer", old)
            stream.advance()
            pid = trio.pid(old)
            trio.run("muster", "head", "remove", old)
            kill(pid)
            shutil.rmtree(trio.directory / old)
    trio.down()
    trio.up().await_agreement()  # no node's configuration names a head that is left
    assert [head["name"] for head in trio.status()["heads"]] == ["head4", "head5", "head6"]
    events = trio.run("muster", "events", "--topic", "heads")
    assert "@login removed head1" in events and "head1 no longer votes" in events


def test_a_change_that_would_lose_the_majority_is_refused(trio):
    dead, other = trio.followers()
    trio.kill(dead)
    wait_for(lambda: trio.status()["can_lose"] == 0, "the loss to show")
    assert "CANNOT lose another head" in trio.run("muster", "status")
    assert "no majority" in trio.refusal("muster", "head", "remove", other)
    assert "is down" in trio.refusal("muster", "head", "transfer", dead)
    assert "no head x" in trio.refusal("muster", "head", "remove", "x")

    trio.run("muster", "head", "remove", dead)
    trio.run("muster", "head", "remove", other)
    assert "no head that works" in trio.refusal("muster", "head", "remove", trio.leader())
    trio.up()
    for name in dead, other:
        trio.run("muster", "head", "add", name)
    trio.await_agreement()


def test_a_head_that_never_catches_up_gets_no_vote(solo):
    result = solo.attempt("muster", "head", "add", "ghost", "--address", "127.0.0.1:1")
    assert "has not caught up" in result.stderr
    assert solo.head("ghost")["voter"] is False
    assert solo.submit("true") == "1.muster"


def test_a_leader_hands_over_before_it_stops(trio):
    trio.qmgr("set server election_timeout_ms = 60000")
    old = trio.leader()
    kill(trio.pid(old), signal.SIGTERM)
    new = trio.leader()
    assert f"handing over to {new}" in trio.log(old)
    assert "is gone" not in trio.log(new)


def test_a_restarted_head_shows_when_the_nodes_have_found_it(trio):
    name, nodes = trio.followers()[0], len(trio.status()["nodes"])
    trio.kill(name)
    trio.up()
    wait_for(lambda: trio.head(name).get("linked_nodes") == nodes > 0, "the nodes' links")


def test_an_emptied_head_rejoins_as_a_new_member(trio):
    with Stream(trio) as stream:
        for name in "head1", "head2", "head3":
            trio.kill(name)
            trio.wipe(name)
            stream.advance()
            trio.up().await_agreement()
            trio.await_event(f"{name} no longer votes")


def test_emptied_heads_neither_vote_nor_start_a_cluster(trio):
    trio.kill("head3")
    job = trio.submit("true", "-h")
    trio.down()
    trio.wipe("head1")
    (trio.directory / "head2").rename(trio.top / "away")

    # With the vote of head1's old self, head3 would lead, and it lacks the job.
    with trio.start("muster", "up", "--dir", trio.directory):
        wait_for(lambda: [head["role"] for head in trio.status()["heads"]] == [
            "joining", "unreachable", "candidate"], "head3 to stand")
        assert trio.attempt("qstat", MUSTER_TIMEOUT="3").returncode == 186
    (trio.top / "away").rename(trio.directory / "head2")
    trio.up().await_agreement()
    assert list(trio.jobs()) == [job]


def overwrite(data):
    return data[:8192] + random.Random(1).randbytes(len(data) - 8192)


@pytest.mark.parametrize("file, damage", [
    ("records.mdb", lambda data: data.replace(b"workq", b"w0rkq")),
    ("records.mdb", overwrite),
    ("log.mdb", lambda data: data[:8192]),
    ("log.mdb", lambda data: b"garbage" * 9999),
], ids=["a flipped byte", "garbled pages", "cut short", "not LMDB"])
def test_a_damaged_head_says_so_and_steps_aside(trio, file, damage):
    trio.kill("head2")
    path = trio.directory / "head2/state" / file
    path.write_bytes(damage(path.read_bytes()))
    result = trio.attempt("musterd", "--config", trio.directory / "head2/muster.conf")
    assert result.returncode == 78 and f"{file} is damaged" in result.stderr

    assert "head2 has stopped" in trio.attempt("muster", "up", "--dir", trio.directory).stderr
    trio.submit("true")
    trio.wipe("head2")
    trio.up().await_agreement()


def test_a_heads_notifier_goes_with_it(solo):
    head = solo.pid("head1")
    notifier = int(solo.run("pgrep", "-P", head, "muster-notifier"))
    solo.kill("head1")
    wait_for(lambda: not is_alive(notifier), "the notifier to end")


def test_links_use_reno_at_both_ends_whatever_the_host_prefers(solo):
    port = solo.head("head1")["address"].rpartition(":")[2]
    for end in "sport", "dport":
        links = solo.run("ss", "-HOti", "state", "established", end, "=", f":{port}").splitlines()
        assert links and all(" reno " in link for link in links)
