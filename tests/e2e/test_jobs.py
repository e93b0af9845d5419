"""What a job finds when it runs, and how it ends."""

import os
import signal
from pathlib import Path

import pytest

from cluster import is_alive, kill, wait_for


def run_script(cluster, text, *options):
    (cluster.work / "job.sh").write_bytes(text.encode())
    return cluster.await_state(cluster.run("qsub", *options, "job.sh").strip(), "F")


def test_a_job_gets_the_pbs_environment_and_its_nodes(solo):
    job = run_script(solo, '#!/bin/sh\n#PBS -N probe\n#PBS -l select=2:ncpus=2\n#PBS -v A=1\n'
                     'env; echo "nodes=$(xargs < "$PBS_NODEFILE")"; echo oops >&2; exit 5\n',
                     "-v", "B='x,y'")
    seen = dict(line.partition("=")[::2] for line in solo.read("probe.o1").splitlines())
    expected = {
        "PBS_JOBID": "1.muster", "PBS_JOBNAME": "probe", "PBS_QUEUE": "workq",
        "PBS_O_QUEUE": "workq", "PBS_O_WORKDIR": str(solo.work), "PBS_ENVIRONMENT": "PBS_BATCH",
        "PBS_O_HOME": str(solo.work), "NCPUS": "2", "A": "1", "B": "x,y", "nodes": "n1 n2"}
    assert {name: seen.get(name) for name in expected} == expected
    assert solo.read("probe.e1").endswith("oops\n")
    assert (job["Exit_status"], job["exec_host"]) == (5, "n1/0*2+n2/0*2")
    assert not os.path.exists(seen["TMPDIR"])


def test_only_capital_v_passes_the_whole_environment(solo):
    for options in ([], ["-V"]):
        job = solo.submit('echo "$SECRET$MUSTER_REQUEST_ID" >> seen', *options,
                          SECRET="a\nb", MUSTER_REQUEST_ID=f"id{options}")
        solo.await_state(job, "F")
    assert solo.read("seen") == "\na\nb\n"


@pytest.mark.parametrize("options, files", [
    ([], {"STDIN.o1": "out\n", "STDIN.e1": "err\n"}),
    (["-j", "oe", "-N", "50%j"], {"50%j.o1": "out\nerr\n"}),
    (["-j", "eo", "-e", "host:log"], {"log": "out\nerr\n"}),
    (["-o", "both", "-e", "both"], {"both": "out\nerr\n"}),
    (["-o", ".", "-e", "./"], {"1.muster.OU": "out\n", "1.muster.ER": "err\n"}),
])
def test_output_goes_where_pbs_puts_it(solo, options, files):
    solo.await_state(solo.submit("echo out; echo err >&2", *options), "F")
    assert {file.name: file.read_text() for file in solo.work.iterdir()} == files


def test_a_script_saved_on_windows_runs_like_a_clean_one(solo):
    job = run_script(solo, "\ufeff#!/bin/sh\r\n#PBS -N win\r\nif true; then\r\necho a\r\nfi\r\n")
    assert job["Exit_status"] == 0
    assert (solo.work / "win.o1").read_bytes().endswith(b"a\n")


def test_the_shell_or_the_shebang_runs_the_script(solo):
    run_script(solo, 'echo "bash=$BASH_VERSION."\n', "-S", "/bin/dash", "-o", "dash")
    run_script(solo, "#!/usr/bin/python3 -S\nimport sys; print(sys.flags.no_site)\n", "-o", "py")
    assert solo.read("dash").endswith("bash=.\n")
    assert solo.read("py").endswith("1\n")


def test_walltime_brings_term_and_then_kill(solo):
    solo.qmgr("set queue workq kill_delay = 2")
    job = solo.submit("trap 'echo TERM' TERM; while :; do sleep 0.1; done", "-l", "walltime=2")
    finished = solo.await_state(job, "F")
    assert finished["Exit_status"] == -29
    assert "exceeded limit 2" in finished["comment"]
    assert finished["resources_used"]["walltime"] >= "00:00:04"
    assert solo.read("STDIN.o1") == "TERM\n"
    assert "job killed: walltime" in solo.read("STDIN.e1")


def test_no_process_is_left_behind(solo):
    job = solo.submit("(setsid env -i sh -c 'trap \"\" TERM; echo $$ > stray; exec sleep 300' &);"
                      "until [ -s stray ]; do sleep 0.05; done")
    assert solo.await_state(job, "F")["Exit_status"] == 0
    assert not is_alive(int(solo.read("stray")))


def test_a_job_whose_shepherd_is_killed_is_cleared_away(solo):
    job = solo.submit_gated("-r", "n")
    pid = solo.pids_of(job)[0]
    kill(int(Path(f"/proc/{pid}/stat").read_text().split()[3]))
    assert "its shepherd died" in solo.await_state(job, "F")["comment"]
    assert not is_alive(pid)


@pytest.mark.parametrize("argv, reason", [
    (["-o", "/no/such/place", "--", "true"], "cannot write /no/such/place"),
    (["--", "no-such-program"], "cannot run no-such-program"),
])
def test_a_job_that_cannot_start_says_why(solo, argv, reason):
    job = solo.await_state(solo.run("qsub", *argv).strip(), "F")
    assert job["Exit_status"] == -1
    assert reason in job["comment"]
    assert reason in solo.read("STDIN.e1")


def test_a_job_can_submit_through_its_own_node(solo):
    solo.await_state(solo.submit(f"{solo.bin}/qsub -- true"), "F")
    assert solo.await_state("2.muster", "F")["Job_Owner"].endswith("@n1")


def test_a_silent_node_loses_its_jobs_and_kills_them_when_it_returns(solo):
    again = solo.submit_gated()
    once = solo.submit_gated("-r", "n")
    agent = solo.pid("n1")
    os.kill(agent, signal.SIGSTOP)
    solo.qmgr("set server node_down_after = 4, node_fail_requeue = 1")
    assert solo.await_state(once, "F")["run_count"] == 1
    wait_for(lambda: len(solo.pids_of(again)) == 2, "a second attempt")
    assert solo.job(again)["exec_host"] == "n2/0"

    os.kill(agent, signal.SIGCONT)
    solo.await_node("n1", "free")
    for job in again, once:
        wait_for(lambda: not is_alive(solo.pids_of(job)[0]), "the replaced attempt to be killed")
    solo.open_gate()
    assert solo.await_state(again, "F")["Exit_status"] == 0


def test_shortening_node_down_after_takes_down_only_the_silent_node(solo):
    solo.qmgr("set server node_down_after = 600")
    solo.kill("n1", "n2")
    solo.up()
    solo.await_state(solo.submit("sleep 1.5"), "F")  # after their first second, they ping seldom
    job = solo.submit_gated("-r", "n")
    earlier = len(solo.log("head1"))
    os.kill(solo.pid("n1"), signal.SIGSTOP)
    solo.qmgr("set server node_down_after = 4, node_fail_requeue = 3")
    solo.await_state(job, "F")
    os.kill(solo.pid("n1"), signal.SIGCONT)
    assert "node n1 is down" in solo.log("head1")[earlier:]
    assert "node n2 is down" not in solo.log("head1")[earlier:]


def test_a_shepherd_minds_one_job_after_another_and_keeps_their_figures_apart(solo):
    busy = solo.submit("echo $PPID > first; head -c 100000000 /dev/zero | sort | md5sum")
    idle = solo.submit("echo $PPID > second", "-W", f"depend=afterok:{busy}")
    used = solo.await_state(idle, "F")["resources_used"]
    assert int(used["mem"].removesuffix("kb").replace("mb", "000")) < 50000
    assert solo.read("first") == solo.read("second") != ""


def test_a_job_finds_nothing_of_the_job_before_it_in_its_scratch(solo):
    """A folder that a job has left as it found it serves the next."""
    look = 'echo $(ls -A $TMPDIR/.. $TMPDIR | grep -v :) $(cat $PBS_NODEFILE) >> seen'
    for deed in ("true " + "#" * 500, "true", "touch $TMPDIR/left", "touch $TMPDIR/../left",
                 "echo more >> $PBS_NODEFILE", "chmod 777 $TMPDIR", "true"):
        script = f"cd $PBS_O_WORKDIR; {look}; stat -c %a $TMPDIR >> seen; {deed}\n"
        job = solo.run("qsub", "-S", "/bin/sh", stdin=script).strip()
        assert solo.await_state(job, "F")["Exit_status"] == 0
    assert solo.read("seen") == "nodes script tmp n1\n700\n" * 7
