"""The failover drill."""

import json
import re

from cluster import wait_for


def read_until(drill, words):
    while words not in (line := drill.stderr.readline()):
        assert line


def test_a_healthy_cluster_passes_every_scenario(trio):
    bystander = trio.submit_gated("-r", "n")
    result = trio.attempt("muster", "drill", "--yes", "--json", "--max-outage-ms", 60000)
    verdict = json.loads(result.stdout)
    assert (result.returncode, verdict["passed"]) == (0, True), result.stderr
    assert [scenario["name"] for scenario in verdict["scenarios"]] == [
        "transfer", "crash", "freeze", "isolate"]
    for scenario in verdict["scenarios"]:
        assert scenario["new_leader"] not in (None, scenario["old_leader"])
        assert (scenario["lost"], scenario["duplicated"]) == (0, 0)
    assert sum(scenario["submitted"] for scenario in verdict["scenarios"]) == len(trio.jobs()) - 1
    assert trio.job(bystander)["job_state"] == "R"


def test_a_drill_fails_on_a_long_outage(trio):
    result = trio.attempt("muster", "drill", "--scenario", "freeze", "--max-outage-ms", 10,
                          stdin="y\n")
    assert result.returncode == 1
    assert "freeze FAILED" in result.stdout and "longer than 10 ms" in result.stdout


def test_a_drill_fails_on_a_lost_or_duplicated_job(trio):
    trio.qmgr("set server job_history_enable = false, election_timeout_ms = 1500")
    with trio.start("muster", "drill", "--yes", "--json", "--scenario", "crash") as drill:
        read_until(drill, "crashes")
        name = trio.job("2.muster")["Job_Name"]
        trio.run("qdel", "1")
        trio.submit("true", "-h", "-N", name)
        verdict = json.loads(drill.communicate()[0])
    scenario = verdict["scenarios"][0]
    assert (drill.returncode, verdict["passed"]) == (1, False)
    assert (scenario["lost"], scenario["duplicated"]) == (1, 1)


def test_a_fault_heals_when_the_drill_is_killed(trio):
    for scenario, deed in [("crash", "crashes"), ("freeze", "freezes"), ("isolate", "cut off")]:
        old = trio.leader()
        with trio.start("muster", "drill", "--yes", "--json", "--scenario", scenario) as drill:
            read_until(drill, deed)
            drill.kill()
        wait_for(lambda: trio.status()["leader"] not in (None, old), "a new leader")
        wait_for(lambda: not trio.run("qstat"), "the canaries to end")
        trio.await_agreement()
        wait_for(lambda: trio.status()["can_lose"] == 1, "the cluster to be whole")


def test_a_drill_asks_first_and_refuses_a_cluster_that_cannot_take_it(trio):
    assert "nothing has been done" in trio.refusal("muster", "drill", stdin="n\n")
    trio.kill(trio.followers()[0])
    assert re.search("refusing.*is not well", trio.refusal("muster", "drill", "--yes"))
    assert trio.jobs() == {}
