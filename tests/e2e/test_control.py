"""Changing, finding and listing jobs, and the site's scripts around them."""

import json
import os

import pytest

from cluster import NOBODY, wait_for


def test_qalter_changes_a_waiting_job_and_refuses_it_whole(solo):
    job = solo.submit("echo $PBS_JOBNAME $NCPUS", "-h")
    assert "violates" in solo.refusal("qalter", "-N", "lost", "-l", "select=9:ncpus=2", job)
    assert solo.job(job)["Job_Name"] == "STDIN"
    solo.run("qalter", "-N", "new", "-l", "select=1:ncpus=2", "-o", "moved", "-h", "n", job)
    solo.await_state(job, "F")
    assert solo.read("moved") == "new 2\n"
    assert "Job modified by" in solo.run("tracejob", job)


def test_a_running_job_follows_a_new_walltime_and_nothing_else(solo):
    job = solo.submit_gated("-l", "walltime=1:00:00")
    assert "has started" in solo.refusal("qalter", "-l", "ncpus=2", job)
    solo.run("qalter", "-l", "walltime=1", job)
    assert solo.await_state(job, "F")["Exit_status"] == -29


def test_qmove_obeys_the_new_queue(solo):
    solo.run("qmgr", stdin="create queue short\nset queue short enabled = true, started = true\n"
             "set queue short resources_max.walltime = 60\n")
    long, brief = (solo.submit("true", "-h", "-l", f"walltime={s}") for s in (61, 60))
    assert "walltime" in solo.refusal("qmove", "short", long, brief)
    assert [solo.job(job)["queue"] for job in (long, brief)] == ["workq", "short"]


def test_qrerun_starts_a_job_afresh_and_the_trace_says_so(solo):
    job, once = solo.submit_gated(), solo.submit_gated("-r", "n")
    assert "not rerunnable" in solo.refusal("qrerun", job, once)
    wait_for(lambda: len(solo.pids_of(job)) == 2, "its second attempt")
    solo.open_gate()
    assert solo.await_state(job, "F")["run_count"] == 2
    events = [line[25:].split()[1] for line in solo.run("tracejob", job).splitlines()[3:]]
    assert events[:3] == ["Queued", "requeued,", "Run"] and len(events) == 5


def test_qsig_signals_suspends_and_resumes(solo):
    job = solo.submit("trap 'echo got >> seen' USR1; echo on >> seen; "
                      "until [ -e gate ]; do sleep 0.05; done")
    wait_for(lambda: solo.read("seen"), "its trap")
    solo.run("qsig", "-s", "sigusr1", job)
    wait_for(lambda: solo.read("seen") == "on\ngot\n", "the signal")
    solo.run("qsig", "-s", "suspend", job)
    assert solo.job(job)["job_state"] == "S"
    solo.run("qsig", "-s", "resume", job)
    solo.await_state(job, "R")
    solo.run("qsig", job)
    assert solo.await_state(job, "F")["Exit_status"] == 256 + 15
    assert solo.read("seen") == "on\ngot\n"


def test_qselect_and_the_filters_of_qstat(solo):
    solo.await_state(solo.submit("true"), "F")
    solo.submit_gated("-A", "physics")
    solo.submit("true", "-h", "-N", "wide", "-l", "select=2:ncpus=2,walltime=2:00:00")
    solo.submit("true", "-h", "-J", "1-2")
    for command, numbers in {
        "qselect": "2 3 4[]", "qselect -x": "1 2 3 4[]", "qselect -H": "1", "qselect -s R": "2",
        "qselect -A physics": "2", "qselect -N wide": "3", "qselect -J": "4[]",
        "qselect -T": "2 3 4[1] 4[2]", "qselect -l ncpus.gt.1,walltime.ge.2:00:00": "3",
        "qselect -u nobody": "", "qstat -r": "2", "qstat -i": "3 4[]", "qstat -H": "1",
    }.items():
        lines = solo.run(*command.split()).splitlines()
        found = [line.split(".muster")[0] for line in lines if ".muster" in line]
        assert (command, " ".join(found)) == (command, numbers)
    assert solo.run("qstat", "-n", "-1", "-w", 2).endswith(" R 00:00 n1/0\n")
    assert solo.run("qstat", "-q").splitlines()[5].split()[5:] == ["1", "2", "--", "E", "R"]
    assert solo.run("pbsnodes", "-aSj").splitlines()[3].split() == (
        "n1 free 1 1 0 3gb/4gb 1/2 0/0 0/0 2".split())
    nodes = json.loads(solo.run("pbsnodes", "-a", "-F", "json"))["nodes"]
    assert [node["resources_assigned"]["ncpus"] for node in nodes.values()] == [1, 0]


def test_json_is_valid_whatever_bytes_a_job_holds(solo):
    odd = os.fsdecode(b'a"b\\c\xff\xc3\x01\n,')
    job = solo.submit("true", "-h", "-V", "-N", os.fsdecode(b'"\\\xff'), ODD=odd)
    document = os.fsencode(solo.run("qstat", "-f", "-F", "json"))
    shown = json.loads(document.decode("utf-8"))["Jobs"][job]
    assert shown["Job_Name"] == r'"\\xff'
    assert shown["Variable_List"]["ODD"].startswith('a"b\\c')


def test_umask_quiet_keep_and_another_prefix(solo):
    script = "#X -N other\n#PBS -N not\ntouch $PBS_O_WORKDIR/made\n"
    assert solo.run("qsub", "-z", "-C", "#X", "-W", "umask=027,block=true", stdin=script) == ""
    assert (solo.work / "made").stat().st_mode & 0o777 == 0o640
    assert (solo.work / "other.o1").exists()
    kept = solo.job(solo.submit("true", "-h", "-k", "o", HOME="/home/away"))
    assert kept["Output_Path"].endswith(":/home/away/STDIN.o2")
    assert kept["Error_Path"].endswith(f":{solo.work}/STDIN.e2")


@pytest.mark.root
def test_group_list_is_one_of_the_owners_groups(solo):
    solo.share_programs()
    solo.await_state(solo.submit("id -gn > group", "-W", "group_list=nogroup", uid=NOBODY), "F")
    assert solo.read("group") == "nogroup\n"
    assert "root" in solo.refusal("qsub", "-W", "group_list=root", "--", "true", uid=NOBODY)


def test_the_prologue_and_the_epilogue_surround_a_job(solo):
    scripts = {"prologue": f'echo "before $1"; exit $(cat {solo.work}/status)',
               "epilogue": 'echo "after $4 $8 ${10}"'}
    with open(solo.directory / "n1/muster.conf", "a") as config:
        for name, text in scripts.items():
            (solo.top / name).write_text(f"#!/bin/sh\n{text}\n")
            (solo.top / name).chmod(0o755)
            config.write(f"{name} = {solo.top / name}\n")
    solo.kill("n1")
    solo.up()

    def run_after(status):
        (solo.work / "status").write_text(status)
        return solo.submit("echo job; exit 2", "-N", "j", "-l", "select=1:host=n1")

    solo.await_state(run_after("0"), "F")
    assert solo.read("j.o1") == "before 1.muster\njob\nafter j workq 2\n"
    assert "the prologue of n1 ended with status 1" in solo.await_state(
        run_after("1"), "F")["comment"]
    assert "job" not in solo.read("j.o2")
    requeued = run_after("2")
    solo.await_node("n1", "offline")
    (solo.work / "status").write_text("0")
    assert solo.await_state(requeued, "F")["run_count"] == 2


@pytest.mark.root
def test_another_user_can_neither_enter_read_nor_change_a_job(solo):
    solo.share_programs()
    job = solo.submit_gated()
    for command in (["pbs_tmrsh", "n1", "touch", solo.work / "entered"], ["muster", "logs", job],
                    ["qalter", "-N", "mine", job], ["qsig", job], ["qrerun", job]):
        assert "belongs to root" in solo.refusal(*command, uid=NOBODY, PBS_JOBID=job)
    assert not (solo.work / "entered").exists() and solo.job(job)["job_state"] == "R"


@pytest.mark.root
def test_logs_reads_with_the_owners_rights_alone(solo):
    solo.share_programs()
    (solo.top / "private").write_text("secret")
    (solo.top / "private").chmod(0o600)
    job = solo.submit(f"ln -sf {solo.top}/private out", "-o", "out", uid=NOBODY)
    solo.await_state(job, "F")
    assert "Permission denied" in solo.refusal("muster", "logs", job, uid=NOBODY)


def test_queues_are_closed_and_opened_by_their_own_commands(solo):
    solo.run("qdisable", "workq")
    assert "not enabled" in solo.refusal("qsub", "--", "true")
    solo.run("qenable", "@muster")
    solo.run("qstop", "workq@muster")
    job = solo.submit("true")
    assert solo.job(job)["blocker"] == "queue_stopped"
    solo.run("qstart", "workq")
    solo.await_state(job, "F")
    assert "Unknown queue" in solo.refusal("qstop", "none")


def test_an_operator_runs_a_job_out_of_turn_and_trades_the_turns_of_others(solo):
    solo.run("qstop", "workq")
    jobs = [solo.submit(f"echo {name} >> ran", "-l", "select=2:ncpus=2") for name in "ab"]
    chosen = solo.submit("true")
    solo.run("qrun", "-H", "(n2)", chosen)
    assert solo.await_state(chosen, "F")["exec_host"].startswith("n2/")
    solo.run("qorder", *jobs)
    solo.run("qstart", "workq")
    solo.await_state(jobs[0], "F")
    assert solo.read("ran").split() == ["b", "a"]


def test_qstat_prints_a_job_on_one_line_and_an_array_in_percent(solo):
    array = solo.submit("true", "-h", "-J", "1-4", "-A", "a|b;c")
    solo.run("qdel", "1[4]")
    assert solo.run("qstat", "-p").split()[-3:] == ["25", "H", "workq"]
    line = solo.run("qstat", "-f", "-F", "dsv", array)
    assert line.startswith(f"Job Id: {array}|Job_Name=") and line.count("\n") == 1
    assert "|Account_Name=a\\|b;c|" in line
    assert ";Account_Name=a|b\\;c;" in solo.run("qstat", "-f", "-F", "dsv", "-D", ";", array)


def test_requests_that_get_less_than_in_pbs_say_so(solo):
    result = solo.attempt("qsub", "-l", "max_walltime=60,min_walltime=30,mem=0", "--", "true")
    assert "mem=0 is not all memory" in result.stderr
    asked = solo.job("1.muster")["Resource_List"]
    assert (asked["walltime"], asked["mem"]) == ("00:01:00", "1000mb")
