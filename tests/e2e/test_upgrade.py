"""This release beside the real last one."""

import contextlib
import itertools
import signal
import threading

from cluster import BUILD, LAST_RELEASE, Stream, kill, wait_for

HEADS = ("head1", "head2", "head3")
NEW_SETTING = "set server max_user_priority = 5"

# Every command but the last succeeds. Jobs go first, so that each has something to act on.
ROUTINE = """
    id=$(qsub -h -p 900 -m abe -l mem=50mb -o /dev/null -e /dev/null -- true)
    array=$(sbatch --parsable -H -a 1-3 -d "afterany:${id%.*}" --mem=50 -o /dev/null \
        --wrap true)
    qalter -N routine "$id"; qhold -h o "$id"; qrls -h o "$id"; squeue -r; qstat -f "$id"
    scancel "${array}_2"; qdel "$id"; scancel "$array"
    printf 'create queue q max_run += [u:u%s=2]\\nset queue q acl_users += u%s\\n' $$ $$ |
        muster apply -
    ! qsub -q none -- true"""


def restart(release, name, wiping=False):
    kill(release.pid(name), signal.SIGTERM)
    if wiping:
        release.wipe(name)
    release.up().await_agreement()


def format_of(cluster):
    return int(cluster.qmgr("list server").partition("format_version = ")[2].split()[0])


def releases_of(cluster):
    return [head["release"] for head in cluster.status()["heads"]]


@contextlib.contextmanager
def routines(*shells):
    stop, results = threading.Event(), []

    def work():
        for shell in itertools.islice(itertools.cycle(shells), 1000):
            if not stop.wait(0.2):
                results.append(shell.attempt("sh", "-ec", ROUTINE))

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
        wait_for(lambda: len(results) >= 4, "the routines")
    finally:
        stop.set()
        thread.join()
    assert [result for result in results if result.returncode != 0] == []


def lead(cluster, name, stream):
    cluster.run("muster", "head", "transfer", name)
    stream.advance()
    cluster.await_agreement()


def test_the_runbooks_upgrade_under_old_and_new_commands(cluster, old):
    old.up("--ncpus", 4).qmgr("set server mailer = true")
    running = old.submit_gated(then="exit 7")
    with Stream(cluster, old) as stream, routines(old, cluster):
        restart(cluster, "head1")
        lead(old, "head2", stream)
        restart(cluster, "head1", wiping=True)
        assert "from head2" in cluster.log("head1").rpartition("installed a snapshot")[2]
        lead(cluster, "head1", stream)
        restart(old, "head3", wiping=True)
        assert "from head1" in cluster.log("head3").rpartition("installed a snapshot")[2]

        restart(cluster, "head2")
        assert "keeps to format 1, and waits for head3." in cluster.run("muster", "status")
        restart(old, "head1")  # going back
        assert releases_of(cluster) == ["0.1.0", "0.2.0", "0.1.0"]
        lead(old, "head1", stream)
        restart(cluster, "head1")
        assert format_of(cluster) == 1

        restart(cluster, "head3")
        cluster.await_event("all records have been brought to format 2")
        for node in "n1", "n2":
            stream.advance()
            restart(cluster, node)
            assert "pbs_version = 0.2.0" in old.run("pbsnodes", node)
    cluster.open_gate()
    assert cluster.await_state(running, "F")["Exit_status"] == 7
    cluster.await_agreement()
    assert "differs" not in cluster.run("muster", "events")
    assert "max_user_priority = 1023" in old.qmgr("print server")

    cluster.kill("head3")
    assert "knows only up to 1; upgrade it" in old.attempt(
        "muster", "up", "--dir", cluster.directory).stderr


def test_each_head_keeps_a_backup_that_the_last_release_restores(cluster, old):
    job = old.up("--nodes", 0).submit("true", "-h")
    old.down()
    cluster.up().await_event("every head supports format 2")
    cluster.submit("true", "-h")
    backups = [cluster.directory / name / "before-format-2.backup" for name in HEADS]
    wait_for(lambda: all(backup.exists() for backup in backups), "the backups")
    assert len({backup.read_bytes() for backup in backups}) == 1
    assert backups[0].stat().st_mode & 0o077 == 0

    cluster.down()
    old.run("muster", "restore", backups[1], "--next-id", 3, "--dir", cluster.directory)
    assert list(old.up().jobs()) == [job] and format_of(old) == 1


def test_something_new_is_refused_until_the_format_has_risen(cluster, old):
    old.up("--nodes", 0)
    restart(cluster, "head1")
    lagging = "finish the upgrade: head2 runs an older release, head3 runs an older release"
    for leader, shell in ("head2", cluster), ("head1", cluster), ("head1", old):
        cluster.run("muster", "head", "transfer", leader)
        assert lagging in shell.refusal("qmgr", "-c", NEW_SETTING)
    assert lagging in old.refusal("muster", "apply", "-", stdin=NEW_SETTING)
    assert lagging in cluster.refusal("qsub", "-W", "abilities=probe", "--", "true")
    assert "upgrade" not in cluster.refusal("qmgr", "-c", "set server mistake = 5")
    assert "max_user_priority" not in cluster.qmgr("print server")
    cluster.await_agreement()

    restart(cluster, "head2")
    cluster.kill("head3")
    wait_for(lambda: "upgrade: head3 is down or behind\n" in cluster.refusal(
        "qmgr", "-c", NEW_SETTING), "head3 to be missed")
    cluster.up().await_event("every head supports format 2")
    old.qmgr(NEW_SETTING)


def test_a_state_that_was_left_by_kill_9_opens_with_the_same_ids_and_outcomes(cluster, old):
    old.up("--ncpus", 2).qmgr("set server checkpoint_entries = 100000, mailer = true")
    running = old.submit_gated(then="exit 7")
    old.run("sh", "-ec", ROUTINE)
    old.await_state(old.submit("exit 3", "-p", 500, MUSTER_REQUEST_ID="made"), "F")
    refusal = old.refusal("qsub", "-q", "late", "--", "true", MUSTER_REQUEST_ID="refused")
    old.qmgr("create queue late enabled = true")
    jobs, events = old.jobs("-t"), old.run("muster", "events")
    old.kill(*HEADS)

    cluster.up().await_event("all records have been brought to format 2")
    start = cluster.log("head1").rpartition("starting from the checkpoint at entry ")[2].split()
    assert int(start[0].rstrip(",")) + 10 < int(start[6])
    now = cluster.jobs("-t")
    for listing in jobs, now:
        del listing[running]["resources_used"]
        listing[running].pop("session_id", None)
    assert now == jobs and cluster.run("muster", "events").startswith(events)
    assert cluster.submit("exit 3", "-p", 500, MUSTER_REQUEST_ID="made") == "4.muster"
    assert refusal == cluster.refusal("qsub", "-q", "late", "--", "true",
                                      MUSTER_REQUEST_ID="refused")
    assert cluster.submit("true") == "5.muster"
    cluster.open_gate()
    assert cluster.await_state(running, "F")["Exit_status"] == 7
    cluster.await_agreement()


def test_the_last_release_refuses_a_newer_state_or_backup_that_has_jobs(solo, old):
    solo.submit("true", "-h")
    solo.run("muster", "backup", "backup")  # which also makes a checkpoint
    solo.kill("head1")
    assert "knows only up to 1; upgrade it" in old.attempt(
        "muster", "up", "--dir", solo.directory).stderr
    assert "knows only up to 1; upgrade it" in old.refusal(
        "muster", "restore", "backup", "--dir", solo.directory, "--yes")


def test_old_agents_and_commands_work_with_a_new_cluster(solo, old):
    for node in "n1", "n2":
        restart(old, node)
    picky = solo.submit("true", "-W", "abilities=probe")
    old.run("sbatch", "--wait", "-N2", "-o", "out", "--wrap", "srun printenv SLURMD_NODENAME")
    assert sorted(old.read("out").split()) == ["n1", "n2"]
    assert solo.attempt("srun", "sh", "-c", "exit 5").returncode == 5
    assert "2 have agents that lack its abilities" in old.run("muster", "why", picky)

    restart(solo, "n2")
    assert old.await_state(picky, "F")["exec_host"] == "n2/0"


def test_a_program_of_the_last_release_works_with_either_library(solo, old):
    old.run("cc", "-o", "sweep", LAST_RELEASE / "examples/sweep.c", "-I", LAST_RELEASE / "include",
            "-L", LAST_RELEASE / "build/lib", "-lmuster")
    asan = solo.run("sh", "-c", "ldd $0 | awk '/libasan/ { print $3 }'",
                    BUILD / "bin/muster").strip()
    for library in LAST_RELEASE / "build/lib", BUILD / "lib":
        job = solo.run("./sweep", "exit 4", LD_LIBRARY_PATH=str(library), LD_PRELOAD=asan).strip()
        assert solo.await_state(job, "F")["Exit_status"] == 4


def test_the_library_keeps_every_function_of_the_last_release(solo, old):
    def functions(build):
        return {line.split()[-1] for line in solo.run(
            "nm", "-D", "--defined-only", build / "lib/libmuster.so").splitlines()}
    assert "muster_submit" in functions(LAST_RELEASE / "build")
    assert functions(LAST_RELEASE / "build") <= functions(BUILD)
