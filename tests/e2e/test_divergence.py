"""A head with a planted bug, whose state comes to differ from the others'."""

import contextlib
import json

import pytest

from cluster import BUILD, ROOT, Stream, wait_for
from web import serving

ALERT_TEST = """
rule_files: [{rules}]
tests:
  - interval: 1m
    input_series:
      - {{series: 'muster_head_divergences{{head="head2"}}', values: 0 0 0 1 1}}
    promql_expr_test:
      - {{expr: 'count(ALERTS{{alertname="MusterHeadDiverged"}})', eval_time: 2m}}
      - expr: 'count(ALERTS{{alertname="MusterHeadDiverged", alertstate="firing"}})'
        eval_time: 4m
        exp_samples: [{{labels: '{{}}', value: 1}}]
"""


@contextlib.contextmanager
def faulty(cluster, name):
    cluster.kill(name)
    with cluster.start("sh", "-c", 'exec "$0" --config "$1/muster.conf" >> "$1/log" 2>&1',
                       BUILD / "tests/faulty-musterd", cluster.directory / name):
        cluster.await_agreement()
        yield


@pytest.mark.parametrize("leader", ["head1", "head2"], ids=["a follower", "the leader"])
def test_a_head_whose_state_differs_is_noticed_and_mends_itself(trio, leader):
    with faulty(trio, "head2"), serving(trio) as web:
        trio.run("muster", "head", "transfer", leader)
        pid = trio.pid("head2")
        with Stream(trio) as stream:
            job = trio.submit("true", "-h", "-N", "spoilt")
            trio.await_event("the state of head2 differs from the majority's at entry")
            stream.advance()
        trio.await_agreement()
        wait_for(lambda: "WARNING head2: its state differed from the majority's" in trio.run(
            "muster", "status"), "the line in the status")
        assert trio.leader() != "head2" and trio.pid("head2") == pid
        assert (trio.directory / "head2/diverged.backup").exists()
        metrics = web.fetch("GET", "/metrics")[1].decode()
        for head, count in ("head1", 0), ("head2", 1):
            assert f'muster_head_divergences{{head="{head}"}} {count}\n' in metrics
        assert web.call("GET", "/status")["heads"][1]["divergences"] == 1

        trio.run("muster", "head", "transfer", "head2")
        assert trio.job(job)["Priority"] == 0
    events = json.loads(trio.run("muster", "events", "--json"))
    assert sum("differs" in event["text"] for event in events) == 1


def test_with_no_majority_both_heads_say_so_until_a_third_decides(trio):
    with faulty(trio, "head2"):
        trio.kill("head3")
        trio.submit("true", "-h", "-N", "spoilt")
        trio.await_event("and no majority says which is right")
        wait_for(lambda: [head.get("state_differs") for head in trio.status()["heads"]] == [
            True, True, None], "both to know")
        assert "no majority says which is right" in trio.run("muster", "status")
        with trio.start("muster", "up", "--dir", trio.directory):
            trio.await_event("the state of head2 differs from the majority's")
            trio.await_agreement()


def test_the_alert_fires_after_a_divergence(cluster):
    (cluster.work / "test.yml").write_text(ALERT_TEST.format(rules=ROOT / "conf/alerts.yml"))
    assert "SUCCESS" in cluster.run(ROOT / "build/tools/promtool", "test", "rules", "test.yml")
