"""Backups, and what a restore does about the time that it loses."""

import os

import pytest

from cluster import BUILD, Stream, is_alive, wait_for


def number(job):
    return int(job.partition(".")[0])


def restore(cluster, *options):
    cluster.run("muster", "restore", "backup", "--yes", *options)
    cluster.up().await_agreement()


def test_a_restore_repeats_no_id_and_no_job(cluster):
    cluster.up("--nodes", 1, "--ncpus", 2)
    cluster.qmgr("create queue kept")
    lasting = cluster.submit_gated(then="exit 4")
    ended = cluster.submit("until [ -e go ]; do sleep 0.05; done; echo ended >> ran")
    queued = cluster.submit("echo queued >> ran")
    cluster.await_state(ended, "R")
    cluster.run("muster", "backup", "backup")
    assert (cluster.work / "backup").stat().st_mode & 0o077 == 0

    (cluster.work / "go").touch()
    cluster.await_state(queued, "F")
    later = cluster.submit_gated()
    assert "nothing has been done" in cluster.refusal("muster", "restore", "backup")
    restore(cluster)

    for job in ended, queued:
        held = cluster.await_state(job, "H")
        assert held["Hold_Types"] == "s" and "may have run since the backup" in held["comment"]
    wait_for(lambda: not is_alive(cluster.pids_of(later)[0]), "the unknown job to be killed")
    first = cluster.submit("true")
    assert number(first) > number(later) and "kept" in cluster.run("qstat", "-Q")
    cluster.open_gate()
    assert cluster.await_state(lasting, "F")["Exit_status"] == 4
    assert cluster.read("ran") == "ended\nqueued\n"
    cluster.run("qrls", "-h", "s", queued)
    assert cluster.await_state(queued, "F")["Exit_status"] == 0

    last = cluster.run(BUILD / "tests/load", "held", 3000, 1).split()[-1]
    restore(cluster)
    assert number(cluster.submit("true")) > number(last)
    restore(cluster, "--next-id", 10)
    assert cluster.submit("true") == "10.muster"


def test_a_backup_under_load_has_every_job_acknowledged_before_it(trio):
    for _ in range(5):
        trio.run("qsub", "-h", stdin="# " + os.urandom(400000).hex())
    with Stream(trio) as stream:
        before = {result.stdout.strip() for result in list(stream.results)}
        with trio.start("muster", "backup", "backup") as backing_up:
            trio.kill(trio.leader())
            assert backing_up.wait() == 0
    trio.down()
    for name in "head1", "head2", "head3":
        trio.wipe(name)
    restore(trio)
    assert before < set(trio.jobs())


def test_a_damaged_backup_is_refused_before_anything_changes(solo):
    solo.run("muster", "backup", "backup")
    job = solo.submit("true", "-h")
    head = solo.pid("head1")
    whole = (solo.work / "backup").read_bytes()
    for content, complaint in [(whole.replace(b"workq", b"w0rkq"), "fails its checksum"),
                               (whole[:-1], "cut short"), (whole + b"\n", "after its end"),
                               (b"", "no backup")]:
        (solo.work / "backup").write_bytes(content)
        assert complaint in solo.refusal("muster", "restore", "backup", "--yes")
        assert is_alive(head)
    solo.run("muster", "backup", "backup")
    assert "must be above that" in solo.refusal(
        "muster", "restore", "backup", "--yes", "--next-id", 1)
    assert list(solo.jobs()) == [job] and solo.pid("head1") == head


@pytest.mark.root
@pytest.mark.parametrize("days, fits", [(7, True), (200, False)])
def test_an_old_backup_leaves_ids_that_tools_can_store_or_says_so(solo, days, fits):
    solo.run("muster", "backup", "backup")
    said = solo.run("unshare", "--mount", "sh", "-ec", f"""mount -t tmpfs none /run
        echo {days * 86400} > /run/skew; LD_PRELOAD=$0 muster restore backup --yes""",
                    BUILD / "lib/skewed.so", ASAN_OPTIONS="verify_asan_link_order=0")
    job = solo.up().submit("true", "-h", "-J", "4000000-4000001")
    assert number(job.replace("[]", "")) > days * 86400 * 200
    assert (number(job.replace("[]", "")) < 2**31) == fits == ("more than some tools" not in said)
    for listing in ["qstat", "-t"], ["qstat", "-ta"]:
        assert job.partition("]")[0] + "4000001]" in solo.run(*listing)


def test_a_head_from_before_a_restore_is_kept_out(trio):
    trio.run("muster", "backup", "backup")
    trio.submit("true", "-h")
    trio.run("muster", "restore", "backup", "--yes")
    (trio.directory / "head3/state.old.1").rename(trio.directory / "head3/state")
    with trio.start("muster", "up", "--dir", trio.directory):
        wait_for(lambda: any("before a restore" in text for text in trio.status()["warnings"]),
                 "a warning")
    assert trio.jobs() == {}
