"""Maintenance, health, new nodes and certificates."""

import json
import shutil

import wire
from cluster import wait_for


def test_an_offline_node_finishes_its_jobs_and_starts_none(solo):
    running = solo.submit_gated()
    solo.run("pbsnodes", "-o", "-C", "new fan", "n1", "n2")
    assert solo.run("pbsnodes", "-l").splitlines() == [
        f"{name:20} offline new fan" for name in ("n1", "n2")]
    waiting = solo.submit("true")
    solo.open_gate()
    assert solo.await_state(running, "F")["Exit_status"] == 0
    assert "out of service: n1, n2" in solo.job(waiting)["comment"]

    solo.kill("n1")
    solo.await_node("n1", "down,offline")
    solo.up().await_node("n1", "offline")
    solo.run("pbsnodes", "-r", "-C", "", "n2")
    assert solo.await_state(waiting, "F")["exec_host"] == "n2/0"

    events = [event["text"] for event in json.loads(solo.run("muster", "events", "--json"))]
    assert "n1 is down" in events and "n1 is up" in events
    assert any(text.endswith("@login set node n1 state = offline, comment = new fan")
               for text in events)


def test_a_health_check_takes_a_node_out_and_back(solo):
    check, symptom = solo.work / "check", solo.work / "symptom"
    check.write_text(f"#!/bin/sh\n[ ! -e {symptom} ] || . {symptom}\n")
    check.chmod(0o755)
    symptom.write_text("echo 'scratch is full'; echo details; exit 1")
    with open(solo.directory / "n1/muster.conf", "a") as config:
        config.write(f"health_check = {check}\nhealth_interval = 1\nhealth_timeout = 3\n")
    solo.kill("n1")
    solo.up()
    assert solo.run("pbsnodes", "-l") == f"{'n1':20} offline health check: scratch is full\n"
    assert solo.await_state(solo.submit("true"), "F")["exec_host"] == "n2/0"

    symptom.unlink()
    solo.await_node("n1", "free")
    symptom.write_text("sleep 300")
    solo.await_event("n1 fails its health check: it did not finish within 3 s")
    solo.run("pbsnodes", "-o", "n1")
    symptom.unlink()
    wait_for(lambda: "health" not in solo.run("pbsnodes", "n1"), "the check to pass")
    solo.await_node("n1", "offline")


def test_new_nodes_join_by_starting(solo):
    head = solo.pid("head1")
    solo.run("muster", "enroll", "x[08-10]", "--role", "node")
    solo.up()
    assert [node["name"] for node in solo.status()["nodes"]] == ["n1", "n2", "x08", "x09", "x10"]
    assert solo.pid("head1") == head


def test_certificates_are_renewed_and_revoked_while_the_cluster_runs(trio):
    job = trio.submit_gated()
    hosts = {"head1": "head", "head2": "head", "n1": "node", "login": "login"}
    pids = [trio.pid(name) for name in ("head1", "head2", "n1")]
    stolen = shutil.copy(trio.directory / "login/host.pem", trio.top)

    def renew(days):
        for name, role in hosts.items():
            trio.run("muster", "enroll", name, "--role", role, "--days", days)

    renew(30)
    wait_for(lambda: set(trio.status()["expiring"]) == set(hosts), "warnings")
    wait_for(lambda: "n1: its certificate expires" in trio.attempt("muster", "status").stdout, "it")
    renew(365)
    trio.await_agreement()
    wait_for(lambda: not trio.status()["warnings"], "the warnings to end")

    address = trio.head(trio.leader())["address"]
    assert wire.answer(wire.dial(address, stolen), wire.PING)
    trio.run("muster", "revoke", *hosts, "--old")
    assert not wire.answer(wire.dial(address, stolen), wire.PING)
    assert "is using that certificate" in trio.refusal("muster", "revoke", "head3")
    trio.open_gate()
    assert trio.await_state(job, "F")["run_count"] == 1
    assert [trio.pid(name) for name in ("head1", "head2", "n1")] == pids

    trio.run("muster", "revoke", "n2")
    trio.await_node("n2", "down")
    trio.run("muster", "enroll", "n2", "--role", "node")
    trio.await_node("n2", "free")


def test_no_host_talks_to_a_revoked_head(trio):
    address = trio.head("head3")["address"]
    trio.run("muster", "head", "remove", "head3")
    trio.run("muster", "revoke", "head3")
    trio.down()
    trio.up()  # the configurations still name head3, and it runs
    trio.run("muster", "head", "add", "head3", "--address", address)
    wait_for(lambda: "revoked" in trio.head("head3").get("trouble", ""), "head3 to be refused")
    assert trio.head("head3")["voter"] is False
