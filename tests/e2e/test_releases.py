"""What each release stored opens whole. releases/record makes an archive, which never changes."""

import json
import shutil
from pathlib import Path

import pytest

ARCHIVES = sorted(Path(__file__).parent.glob("releases/*.tar.gz"))
pytestmark = pytest.mark.root  # whose jobs they are


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name)
def stopped(request, cluster):
    cluster.up("--heads", 1, "--nodes", 1, "--ncpus", 2, "--mem", "4gb").down()
    cluster.run("tar", "-xzf", request.param)
    return cluster


def assert_is_whole(cluster, changed=()):
    """A later release may show more."""
    jobs = cluster.jobs("-t")
    recorded = json.loads(cluster.read("jobs.json"))["Jobs"]
    assert jobs.keys() == recorded.keys()
    for id, job in recorded.items():
        kept = job.keys() - {"comment", "eligible_time", *changed}
        assert {name: jobs[id].get(name) for name in kept} == {name: job[name] for name in kept}
    policy = cluster.qmgr("print server").splitlines()
    assert set(cluster.read("policy.qmgr").splitlines()) <= set(policy)
    assert "a note" in cluster.run("pbsnodes", "n1")
    assert cluster.submit("true") == "7.muster"

    cluster.run("pbsnodes", "-r", "n1")
    cluster.run("qalter", "-j", "oe", "-o", "out", 3)
    cluster.run("qrls", "-h", "us", 3)
    cluster.await_state("3.muster", "F")
    assert "kept whole\n" in cluster.read("out")


def test_a_head_starts_on_the_state_of_a_release(stopped):
    shutil.rmtree(stopped.directory / "head1/state")
    (stopped.work / "state").rename(stopped.directory / "head1/state")
    assert_is_whole(stopped.up())
    assert "late" in stopped.run("qstat", "-Q")


def test_the_backup_of_a_release_is_restored(stopped):
    stopped.run("muster", "restore", "backup", "--yes", "--next-id", 7, "--dir", stopped.directory)
    assert_is_whole(stopped.up(), changed=("job_state", "Hold_Types", "blocker", "mtime"))
