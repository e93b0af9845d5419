"""Checkpoints, compaction and catching up."""

import os

import pytest

from cluster import wait_for


def bulky_script(kilobytes):
    return f"#!/bin/sh\n# {os.urandom(512 * kilobytes).hex()}\n"


def test_a_head_that_is_far_behind_catches_up_from_a_snapshot(trio):
    trio.qmgr("set server checkpoint_entries = 5")
    behind = trio.followers()[0]
    trio.kill(behind)
    jobs = [trio.run("qsub", "-h", stdin=bulky_script(100)).strip() for _ in range(100)]
    snapshots = trio.log(behind).count("installed a snapshot")
    trio.up().await_agreement()
    assert trio.log(behind).count("installed a snapshot") == snapshots + 1

    trio.down()
    trio.up().await_agreement()
    assert list(trio.jobs()) == jobs


def test_disk_use_stays_bounded_as_jobs_come_and_go(solo):
    solo.qmgr("set server checkpoint_entries = 10, job_history_duration = 0")
    for _ in range(200):
        solo.run("qdel", solo.run("qsub", "-h", stdin=bulky_script(200)).strip())
    wait_for(lambda: not solo.jobs(), "history to expire")
    used = sum(file.stat().st_size for file in (solo.directory / "head1/state").iterdir())
    assert used < 200 * 200 * 1024 / 3


def test_down_kills_jobs_and_up_keeps_everything(solo):
    solo.qmgr("create queue kept")
    again = solo.submit_gated()
    once = solo.submit_gated("-r", "n")
    solo.down()
    assert not any(os.path.exists(f"/proc/{solo.pids_of(job)[0]}") for job in (again, once))
    assert "cannot connect" in solo.attempt("qstat").stderr

    solo.up().open_gate()
    assert "kept" in solo.run("qstat", "-Q")
    assert solo.await_state(again, "F")["run_count"] == 2
    assert solo.await_state(once, "F")["Exit_status"] == -4
    assert solo.submit("true") == "3.muster"


def test_listings_span_many_pages(solo):
    solo.run("qmgr", stdin="".join(f"create node x{i}\n" for i in range(300)))
    jobs = [solo.submit("true", "-h") for _ in range(270)]
    solo.run("qdel", *jobs[::2])
    assert list(solo.jobs()) == jobs
    assert solo.run("pbsnodes", "-a").count("Mom = ") == 302


@pytest.mark.root
def test_a_head_on_a_full_disk_says_so_and_advises_no_wipe(solo):
    """LMDB's own lock file would be sparse, and touching it would look like damage."""
    solo.down()
    result = solo.attempt("unshare", "--mount", "sh", "-c", """
        mount -t tmpfs -o size=64k full "$0/state"; cat /dev/zero > "$0/state/ballast" 2> /dev/null
        exec musterd --config "$0/muster.conf" """, solo.directory / "head1")
    assert "No space left on device" in result.stderr and "damaged" not in result.stderr
