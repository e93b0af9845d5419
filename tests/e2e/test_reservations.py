"""Reservations and maintenance, as PBS's and our own commands make them."""

import datetime
import time

from cluster import wait_for
from web import serving


def add_program(cluster, node, key, body):
    program = cluster.top / f"{node}-{key}"
    program.write_text(f"#!/bin/sh\ncd {cluster.work}\n{body}\n")
    program.chmod(0o755)
    return f"{key} = {program}"


def test_a_pbs_reservation_is_a_queue_and_takes_its_jobs_with_it(solo):
    now = time.strftime("%Y%m%d%H%M.%S", time.gmtime())
    assert solo.run("pbs_rsub", "-R", now, "-D", "1:00:00", "-l", "select=2:ncpus=1",
                    "-l", "place=scatter") == "R1.muster CONFIRMED\n"
    assert solo.run("pbs_rstat").splitlines()[2].split()[:4] == ["R1.muster", "R1", "root", "RN"]
    outside = solo.submit("true", "-l", "ncpus=2")
    inside = solo.submit_gated("-q", "R1")
    assert "reservation R1" in solo.job(outside)["comment"]
    assert "job 2.muster" in solo.refusal("pbs_rsub", "-R", now, "-D", 60, "-l", "select=2",
                                          "-l", "place=excl")
    solo.run("pbs_rdel", "R1.muster")
    assert solo.job(inside)["job_state"] == "F"
    solo.await_state(outside, "F")
    assert solo.run("pbs_rsub", "-R", "209903020900", "-E", "209903021000", "-r",
                    "FREQ=WEEKLY;BYDAY=MO,WE;COUNT=3") == "S2.muster CONFIRMED\n"
    assert "until = Mon Mar  9 09:00:00 2099" in solo.qmgr("list reservation S2")


def test_a_window_that_is_over_reports_what_went_unused(solo):
    with serving(solo) as web:
        web.call("POST", "/reservations/brief", {"attributes": {"nodes": "ALL", "duration": 2}})
    job = solo.submit("true")
    solo.await_event("reservation brief is over, and 0.0022 of its 0.0022 core-hours went unused")
    solo.await_state(job, "F")


def test_windows_follow_the_leaders_time_zone(cluster):
    """Its summer begins tomorrow, so a daily window then clashes with one an hour earlier."""
    day = datetime.datetime.now(datetime.timezone.utc).replace(hour=12, minute=0, second=0)
    first, later = (int((day + datetime.timedelta(days)).timestamp()) for days in (1, 4))
    begins, ends = ((day + datetime.timedelta(days)).timetuple().tm_yday - 1 for days in (3, 90))
    cluster.environment["TZ"] = f"WINTER0SUMMER,{begins},{ends}"
    cluster.up("--heads", 1, "--nodes", 1)
    cluster.qmgr(f"create reservation lab start = {first}, duration = 60, repeats = daily, "
                 "nodes = n1")

    def clashes():
        cluster.attempt("qmgr", "-c", "delete reservation probe")
        return "reservation lab" in cluster.attempt(
            "qmgr", "-c", f"create reservation probe start = {later - 3600}, duration = 60, "
            "nodes = n1").stderr
    wait_for(clashes, "the leader's calendar")


def test_maintain_patches_and_reboots_each_node_through_a_failover(trio):
    for node in "n1", "n2":
        trio.configure_node(node, "\n".join([
            add_program(trio, node, "maintenance", f"echo {node} >> patched"),
            add_program(trio, node, "reboot", f"touch {node}.rebooting"),
            add_program(trio, node, "health_check", "true")]))
    job = trio.submit_gated("-l", "host=n1,walltime=1:00:00")
    trio.run("muster", "maintain", "n[1-2]", "--reboot", "--detach")
    for node in "n2", "n1":
        wait_for((trio.work / f"{node}.rebooting").exists, f"the reboot of {node}")
        assert trio.job(job)["job_state"] == ("R" if node == "n2" else "F")
        trio.kill(node, trio.leader())
        next((trio.directory / node).glob("**/boot")).unlink()
        trio.up()
        trio.open_gate()
    assert trio.run("muster", "maintain").endswith("over: 2 done\n")
    assert trio.read("patched") == "n2\nn1\n"
    trio.await_state(trio.submit("true", "-l", "select=2:ncpus=4"), "F")


def test_maintain_stops_at_a_failure_until_it_is_resumed(solo):
    solo.configure_node("n1", add_program(solo, "n1", "maintenance", "echo no mirror; false"))
    solo.configure_node("n2", add_program(solo, "n2", "maintenance", "true"))
    for node in "n1", "n2":
        solo.await_node(node, "free")
    result = solo.attempt("muster", "maintain", "ALL")
    assert result.returncode == 1
    assert result.stdout.endswith("stopped: 0 done; failed n1; waiting n2\n")
    assert "no mirror" in solo.run("pbsnodes", "-l")
    assert solo.run("muster", "maintain", "--resume").endswith("over: 1 done; failed n1\n")
    solo.run("scontrol", "reboot", "n2")
    wait_for(lambda: "no reboot program" in solo.run("sinfo", "-R", "-o", "%E"), "the failure")
