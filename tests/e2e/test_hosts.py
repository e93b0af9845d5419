"""Clusters of separate hosts."""

import re

import pytest

from cluster import ROOT, wait_for
from hosts import Network

pytestmark = pytest.mark.root
USER = 61004


@pytest.fixture
def network():
    made = []
    yield lambda *names: made.append(Network(*names)) or made[-1]
    for each in made:
        each.close()


def test_the_guide_to_deploying_works_line_by_line(network):
    steps = re.findall(r"^(\w+)([#$]) (.*)", (ROOT / "docs/deploying.md").read_text(), re.MULTILINE)
    hosts = network("head1", "head2", "head3", "n01", "n02", "login")
    for name, prompt, line in steps:
        hosts[name].sh(line, uid=USER if prompt == "$" else None)

    login = hosts["login"]
    assert login.await_state("1.muster", "F")["Exit_status"] == 0
    assert re.search(r"1\.muster ran on n0[12]\n", login.read("first.o1"))
    login.await_agreement()
    login.await_node("n01", "free")
    status = login.status()
    assert [head["address"] for head in status["heads"]] == ["head1", "192.0.2.2", "2001:db8::3"]
    assert (status["can_lose"], status["warnings"]) == (1, [])
    assert hosts["head2"].sh("stat -c %U /proc/$(cat /run/musterd.pid)") == "muster\n"
    assert "root_jobs" in login.refusal("qsub", "--", "true")


def test_a_cut_cable_never_lets_both_heads_of_a_pair_commit(network):
    hosts = network("head1", "head2")
    hosts.deploy(head2="head")
    old, survivor = hosts["head1"], hosts["head2"]
    old.qmgr("set server root_jobs = true")
    before = old.submit("true", "-h")

    old.drop_from(survivor)
    survivor.drop_from(old)
    assert "unknown" in old.refusal("qsub", "-N", "ghost", "--", "true", MUSTER_TIMEOUT="1")
    wait_for(lambda: "--head head2 --yes" in (survivor.status()["advice"] or ""), "advice")
    wait_for(lambda: survivor.attempt("muster", "takeover", "--head", "head2", "--yes"
                                      ).returncode == 0, "the takeover")
    after = survivor.submit("true", "-h")
    assert old.attempt("qsub", "-N", "ghost", "--", "true", MUSTER_TIMEOUT="2").stdout == ""
    assert old.attempt("qstat", MUSTER_TIMEOUT="1").stdout == ""

    old.heal()
    survivor.heal()
    old.await_agreement()
    assert (before, after) == ("1.muster", "2.muster")
    assert {id: job["Job_Name"] for id, job in old.jobs().items()} == {
        before: "STDIN", after: "STDIN"}


def test_when_a_cable_is_cut_only_the_leader_fences(network):
    hosts = network("head1", "head2")
    hosts.deploy(head2="head")
    either = hosts["head1"]
    either.qmgr(f"set server fence_delay = 3600, fence_command = 'echo >> {either.work}/fenced', "
                "election_timeout_ms = 1000")
    either.await_agreement()
    leader, follower = hosts[either.leader()], hosts[either.followers()[0]]
    leader.drop_from(follower)
    follower.drop_from(leader)
    leader.await_event(f"{leader.name} takes over alone, having fenced {follower.name}")
    assert leader.read("fenced") == f"{follower.name}\n"


def test_a_head_whose_disk_is_full_steps_aside_and_returns(network):
    hosts = network("head1", "head2", "head3")
    cramped = hosts["head1"]
    cramped.sh("mkdir /var/lib/muster; mount -t tmpfs -o size=2m small /var/lib/muster")
    hosts.deploy(head2="head", head3="head")
    other = hosts["head2"]
    other.qmgr("set server root_jobs = true")
    jobs = [other.run("qsub", "-h", stdin=f"# {n}" + "x" * 300000).strip() for n in range(10)]
    wait_for(lambda: "steps aside; start it again when the disk has room" in cramped.log(), "head1")

    wait_for(lambda: not other.head("head1")["reachable"], "head1 to stop")
    cramped.sh("mount -o remount,size=100m /var/lib/muster; systemctl start musterd")
    other.await_agreement()
    assert list(cramped.jobs()) == jobs
