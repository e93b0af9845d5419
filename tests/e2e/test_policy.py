"""Policy as files, and what jobs cost."""

import csv
import json

import pytest

from cluster import ROOT, Cluster, wait_for


@pytest.mark.parametrize("site", ["university", "department", "cloud"])
def test_what_print_server_writes_rebuilds_the_policy(solo, site):
    solo.run("muster", "apply", ROOT / f"conf/sites/{site}.qmgr")
    solo.run("qmgr", stdin="""
        create resource local-disk type = size, flag = nh
        set node n1 resources_available.local-disk = 1 TB, priority = 3, queue = workq
        set server max_run_res.local-disk = "[u:a=1gb],[g:b=2gb]", fairshare_shares = [g:b=3]
        set server operators = a@*,b, resources_default.place = scatter:excl""")
    printed = solo.qmgr("p s")
    assert [line for line in printed.splitlines() if "u:a" in line] == [
        'set server max_run_res.local-disk = "[u:a=1gb]"']
    other = Cluster()
    try:
        other.up("--heads", 1).run("qmgr", stdin=printed)
        assert other.qmgr("p s") == printed
        assert "like that already" in other.run("muster", "apply", "-", stdin=printed)
    finally:
        other.close()


def test_apply_names_every_error_and_then_changes_nothing(solo):
    before = solo.qmgr("p s")
    good = "create queue fast\nset queue fast priority = 5\nset server default_queue = fast\n"
    errors = solo.refusal("muster", "apply", "-",
                          stdin=good + "set queue fast max_run = 4\n\nfrob\nset node n9 priority=1")
    assert [line.split(", ")[1].split(":")[0] for line in sorted(errors.splitlines())[1:]] == [
        "line 4", "line 6", "line 7"]
    changes = solo.run("muster", "apply", "--dry-run", "-", stdin=good)
    assert "+ queue fast: Priority = 5\n" in changes
    assert "- server: default_queue = workq\n+ server: default_queue = fast\n" in changes
    assert solo.qmgr("p s") == before
    assert solo.run("muster", "apply", "-", stdin=good) in changes
    assert "Priority = 5" in solo.run("qstat", "-Qf", "fast")


def test_usage_sums_charges_after_history_is_gone(trio):
    trio.qmgr("create queue hours charge_policy = core_hours, charge_rate = 2, enabled = true, "
              "started = true")
    result = trio.attempt("qsub", "-q", "hours", "-A", "=1+1,x", "-l", "walltime=60", "--", "true")
    assert "charges whole core-hours" in result.stderr
    assert trio.await_state(result.stdout.strip(), "F")["charged_core_seconds"] == 7200
    job = trio.submit_gated("-q", "hours", "-A", "grant")
    trio.kill(trio.leader())
    trio.open_gate()
    trio.await_state(job, "F")
    trio.qmgr("set server job_history_duration = 0")
    wait_for(lambda: not trio.jobs(), "history to be destroyed")

    [row] = json.loads(trio.run("muster", "usage", "--by", "queue", "--since", "1d", "--json"))
    assert (row["queue"], row["jobs"], row["charged_core_seconds"]) == ("hours", 2, 14400)
    rows = csv.DictReader(trio.run("muster", "usage", "--by", "account", "--csv").splitlines())
    assert [row["account"] for row in rows] == ["'=1+1,x", "grant"]
    assert trio.run("muster", "usage", "--account", "grant").split()[-2] == "7200"
    assert trio.run("muster", "usage", "--until", "2020-01", "--json") == "[]\n"
    assert "is not a time" in trio.refusal("muster", "usage", "--since", "01/02/2030")


@pytest.mark.parametrize("name, meaning", [
    ("G4OF", [4, "V100", "Ordinary", "Fast", None, "core_hours"]),
    ("GPSF", [1, "P100", "Saving", "Fast", None, "core_hours"]),
    ("OR16", [0, None, "Ordinary", "Regular", 16, "core_seconds"]),
    ("SFplus", [0, None, "Saving", "Fast", None, "core_hours"]),
    ("D", [0, None, "Debug", "Regular", None, "core_seconds"]),
    ("G0O", None), ("GF", None), ("OFR", None), ("OR16x", None), ("workq", None),
])
def test_cloud_queue_names(cluster, name, meaning):
    result = cluster.attempt("muster", "queue", "explain", name, "--json")
    keys = "gpus gpu_type category provision max_cores charge_policy".split()
    assert (json.loads(result.stdout or "null") and
            [json.loads(result.stdout)[key] for key in keys]) == meaning
    assert ("is not of the form" in result.stderr) == (meaning is None)
