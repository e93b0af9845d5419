"""`muster simulate`, on small logs whose outcome can be worked out by hand."""

import csv
import json
import random
from xml.etree import ElementTree

import pytest

from cluster import Shell


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)


def row(number, submit, run, cpus, requested=-1, user=1, group=1):
    return f"{number} {submit} -1 {run} {cpus} -1 -1 -1 {requested} -1 1 {user} {group}" + (
        5 * " -1" + "\n")


def simulate(shell, rows, nodes, ncpus, config=""):
    (shell.work / "log.swf").write_text("; a log\n" + "".join(rows))
    (shell.work / "policy").write_text(config)
    figures = json.loads(shell.run("muster", "simulate", "log.swf", "--nodes", nodes, "--ncpus",
                                   ncpus, "--config", "policy", "--jobs", "jobs.csv", "--json"))
    jobs = csv.DictReader(shell.read("jobs.csv").splitlines())
    return figures, {int(job["job"]): int(job["start"]) for job in jobs}


def test_with_cycles_a_job_starts_only_at_the_next_one(shell):
    _, starts = simulate(shell, [row(1, 0, 30, 1), row(2, 0, 30, 1)], 1, 1,
                         "set server sched_trigger = cycle, scheduler_iteration = 20")
    assert starts == {1: 0, 2: 40}


def test_with_cycles_backfill_has_its_own_times(shell):
    _, starts = simulate(
        shell, [row(1, 0, 3600, 6), row(2, 0, 3600, 6), row(3, 0, 2400, 2)], 1, 8,
        "set server sched_trigger = cycle, scheduler_iteration = 20, backfill_interval = 10")
    assert starts == {1: 0, 2: 3600, 3: 10}


def test_figures_and_skipped_rows(shell):
    rows = [row(1, 0, 500, 2, requested=100), row(2, 0, 5, 1), row(3, 0, 0, 1), row(4, 0, 9, -1),
            row(5, 0, 9, 3), row(6, 0, 9, 1, user=7), row(7, 0, 9999, 1)]
    figures, _ = simulate(shell, rows, 2, 1,
                          "set server max_run = [u:7=0], resources_max.walltime = 1000")
    assert shell.read("jobs.csv") == "job,submit,start,end,ncpus\n1,0,0,100,2\n2,0,100,105,1\n"
    assert figures["utilization"] == pytest.approx(205 / 210)
    assert [figures[key] for key in ("mean_wait", "p95_wait", "max_wait")] == [50, 100, 100]
    assert figures["mean_bounded_slowdown"] == (1 + 10.5) / 2
    assert figures["skipped_reasons"] == {
        "no_submit_time": 0, "no_run_time": 1, "no_processors": 1, "too_many_processors": 1,
        "refused": 1, "never_started": 1}


def test_a_suspended_job_ends_that_much_later(shell):
    simulate(shell, [row(1, 0, 100, 1), row(2, 10, 30, 1, user=2)], 1, 1,
             "set server max_run_soft = [u:1=0]")
    assert shell.read("jobs.csv").split()[1:] == ["1,0,0,130,1", "2,10,10,40,1"]


def easy(jobs, cpus):
    """EASY backfill on one pool of processors, as it is in the textbooks."""
    starts, waiting, running, jobs = {}, [], [], list(jobs)
    while jobs or running:
        now = min([job[1] for job in jobs[:1]] + [starts[job[0]] + job[2] for job in running])
        running = [job for job in running if starts[job[0]] + job[2] > now]
        while jobs and jobs[0][1] == now:
            waiting.append(jobs.pop(0))
        shadow = spare = None
        for job in list(waiting):
            free = cpus - sum(other[3] for other in running)
            overlaps = shadow is not None and now + job[4] > shadow
            if job[3] <= free and not (overlaps and job[3] > spare):
                spare = spare - job[3] if overlaps else spare
                starts[job[0]] = now
                running.append(job)
                waiting.remove(job)
            elif shadow is None:
                ends = {starts[other[0]] + other[4] for other in running}
                shadow, spare = next(
                    (end, left) for end in sorted(ends) if (left := cpus - job[3] - sum(
                        other[3] for other in running if starts[other[0]] + other[4] > end)) >= 0)
    return starts


@pytest.mark.parametrize("nodes, ncpus", [(1, 32), (32, 1), (4, 8)])
def test_every_start_is_that_of_textbook_easy_however_the_cpus_are_divided(shell, nodes, ncpus):
    chance = random.Random(1)
    jobs = [(number, 40 * number + chance.randrange(30), run := chance.randint(1, 250),
             chance.choice([1, 1, 2, 3, 8, 13, 30]), run + chance.randrange(300))
            for number in range(1, 1500)]
    assert simulate(shell, [row(*job) for job in jobs], nodes, ncpus)[1] == easy(jobs, 32)


def test_the_picture_and_what_is_wrong_with_the_input(shell):
    command = ["muster", "simulate", "log.swf", "--nodes", 1, "--ncpus", 1]
    (shell.work / "log.swf").write_bytes(b"\xef\xbb\xbf;\r\n\r\n\t" + row(1, 0, 9, 1).encode())
    assert "utilization             100.0%" in shell.run(*command, "--svg", "out.svg")
    assert "CPUs in use" in "".join(ElementTree.fromstring(shell.read("out.svg")).itertext())
    assert "line 2: Illegal operation" in shell.refusal(*command, "--config", "-", stdin="\nmake")
    (shell.work / "log.swf").write_text(row(1, 0, 9, 1) + "2 0 -1 9\n")
    assert "line 2: it has 4 fields" in shell.refusal(*command)


def test_a_cluster_can_replay_its_own_history(solo):
    solo.await_state(solo.submit("true", "-l", "select=3,walltime=60"), "F")
    solo.run("qdel", solo.submit("true", "-h"))
    log = solo.run("muster", "history", "--swf")
    ran, deleted = [line.split() for line in log.splitlines() if line[0] != ";"]
    assert (ran[4], ran[8], ran[10], deleted[3], deleted[10]) == ("3", "60", "1", "-1", "5")
    figures, _ = simulate(solo, [log], 2, 2)
    assert (figures["jobs"], figures["skipped"]) == (1, 1)


def test_an_array_is_exported_as_its_elements(solo):
    array = solo.submit("exit $((PBS_ARRAY_INDEX - 1))", "-J", "1-3", "-o", "/dev/null", "-j", "oe")
    solo.await_state(array, "F")
    rows = [line.split() for line in solo.run("muster", "history", "--swf").splitlines()
            if not line.startswith(";")]
    assert [row[10] for row in rows] == ["1", "0", "0"]


def test_the_use_of_accounts_that_are_always_busy_comes_to_their_shares(shell):
    parts = {11: 0.45, 12: 0.15, 21: 0.05, 22: 0.1, 23: 0.15, 3: 0.1}
    policy = """set server job_order = multifactor, priority_weight_age = 0
        create account 1 shares = 6; create account 2 shares = 3; create account 3
        create account 11 parent = 1, shares = 3; create account 12 parent = 1
        create account 21 parent = 2; create account 22 parent = 2, shares = 2
        create account 23 parent = 2, shares = 3"""
    draw = random.Random(1)
    jobs = [(draw.randint(600, 7200), 2 ** draw.randint(0, 3), account)
            for _ in range(2000) for account in parts]
    _, starts = simulate(shell, [
        row(number, 0, run, cpus, 7200, 10 * account + draw.randrange(account % 4 + 1), account)
        for number, (run, cpus, account) in enumerate(jobs, 1)], 8, 8, policy)
    until = min(max(starts[number] for number, job in enumerate(jobs, 1) if job[2] == account)
                for account in parts)
    used = dict.fromkeys(parts, 0)
    for number, (run, cpus, account) in enumerate(jobs, 1):
        used[account] += cpus * max(0, min(run, until - starts[number]))
    assert {account: use / sum(used.values()) for account, use in used.items()} == pytest.approx(
        parts, rel=0.05)


def test_policies_and_ways_to_maintain_are_set_side_by_side(shell):
    rows = [row(1, 0, 100, 1), row(2, 0, 7200, 1), row(3, 0, 7200, 2, group=7)]
    figures, _ = simulate(shell, rows, 4, 1,
                          "set node n[1-2] switch = a; set node n[3-4] switch = b")
    assert figures["mean_leaves"] == figures["mean_least_leaves"] == 1
    (shell.work / "one").write_text("set server max_run = [o:PBS_ALL=2]")
    machine = ["muster", "simulate", "log.swf", "--nodes", 4, "--ncpus", 1]
    table = shell.run(*machine, "--compare", "policy", "one")
    lines = [line.split() for line in table.splitlines()]
    assert "7 (1 job) 0 100".split() in lines and "up to 1 (2 jobs) 0 0".split() in lines
    lost = shell.run(*machine, "--maintain", 3600, "--at-most", 4).splitlines()[1]
    assert lost.split() == ["core-hours", "lost", "6", "0", "-100%"]
