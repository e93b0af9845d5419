"""Each checker yields the violations that it finds in a history."""

import math
from collections import Counter, defaultdict
from typing import Iterator

from history import History, Operation

FIRST_VALUE = 600
ARRAY_SIZE, ARRAY_THROTTLE = 3, 2
LAB_CPUS, LAB_HOURS = 4, 9  # of the account above all jobs of the queue "paid"


def no_job_lost(history: History) -> Iterator[str]:
    ran = Counter((submission, name) for _, submission, name in {
        (run.job, run.submission, run.name) for run in history.runs})
    for op in history.of("submit", "ok"):
        if history.final_jobs.get(op.result) != op.argument:
            yield f"{op.result} was printed for {op.argument}, and is gone or another job"
        elif ran[op.result, op.argument] != (ARRAY_SIZE if "[]" in op.result else 1):
            yield f"{ran[op.result, op.argument]} jobs ran for {op.result}"


def no_job_duplicated(history: History) -> Iterator[str]:
    ids = defaultdict(set)
    for job, name in [*history.final_jobs.items(), *((r.submission, r.name) for r in history.runs)]:
        ids[name].add(job)
    for name, jobs in ids.items():
        if len(jobs) > 1:
            yield f"{name} became {sorted(jobs)}"
    for op in history.of("submit", "fail"):
        if op.argument in ids:
            yield f"{op.argument} was refused, and exists"


def no_job_started_twice(history: History) -> Iterator[str]:
    """No node is ever given up in a run, so no job has a right to a second attempt."""
    for job, count in Counter(run.job for run in history.runs).items():
        if count > 1:
            yield f"{job} started {count} times"


def no_number_is_shared(history: History) -> Iterator[str]:
    """In Slurm's dialect an array's element has a job number of its own."""
    holders = {job.split(".")[0].removesuffix("[]"): job for job in history.final_jobs}
    for run in history.runs:
        if run.number and holders.setdefault(run.number, run.job) != run.job:
            yield f"{run.job} has the number of {holders[run.number]}"


def dependencies_hold(history: History) -> Iterator[str]:
    for op in history.of("submit", "ok", "unknown"):
        starts = [run.start for run in history.runs if op.after and run.name == op.argument]
        ends = [run.end or math.inf for run in history.runs if run.submission == op.after]
        if starts and min(starts) < max(ends, default=math.inf):
            yield f"{op.argument} started before {op.after} had ended"


def status_of_step(number: int) -> int:
    return number % 100 + 1


def steps_get_their_own_answers(history: History) -> Iterator[str]:
    """A step prints its number, and its exit status follows from that."""
    for op in history.of("step", "ok", "unknown"):
        status, output = op.result or (None, "")  # it may never have returned
        own = f"{op.argument}\n"
        if not (own.startswith(output) if op.outcome == "unknown"
                else (status, output) == (status_of_step(op.argument), own)):
            yield f"step {op.argument} got the status {status} and the output {output!r}"
    for number, count in Counter(history.steps_begun).items():
        if count > 1:
            yield f"step {number} started {count} times"


def register_is_linearizable(history: History) -> Iterator[str]:
    """Every write has a value of its own, so the test of Gibbons and Korach (1997) applies.

    A value's zone lies between the earliest end and the latest start among its write and reads. If
    the end comes first, the register must hold the value throughout the zone. If not, it must hold
    it at some point of it.
    """
    first = Operation("write", FIRST_VALUE, -2, -1, "ok")
    writes = {op.argument: op for op in [first, *history.of("write", "ok", "unknown")]}
    reads = defaultdict(list)
    for read in history.of("read", "ok"):
        if read.result in writes and writes[read.result].start <= read.end:
            reads[read.result].append(read)
        else:
            yield f"{read.result} was read at {read.end:.3f}, and had not been written"

    throughout, at_some_point = [], []
    for value, write in writes.items():
        written = write.end if write.outcome == "ok" else math.inf
        end = min([written, *(read.end for read in reads[value])])
        start = max(op.start for op in [write, *reads[value]])
        if end < start:
            throughout.append((end, start, value))
        else:
            at_some_point.append((start, end, value))

    throughout.sort()
    for (_, until, value), (since, _, other) in zip(throughout, throughout[1:]):
        if since < until:
            yield f"the register holds both {value} and {other} at {since:.3f}"
    for start, end, value in at_some_point:
        for since, until, other in throughout:
            if since < start and end < until:
                yield f"{other} was still read after {value} had been written at {end:.3f}"


def no_stale_qstat(history: History) -> Iterator[str]:
    """A job is asked about only after its id was printed. Its state only moves forward, unless a
    node could not launch it: "Q+" is back in line."""
    progress = {"H": 0, "Q": 1, "B": 2, "R": 2, "S": 2, "F": 3}
    seen = defaultdict(list)
    for op in history.of("stat", "ok"):
        if op.result in progress:
            seen[op.argument].append(op)
        elif op.result != "Q+":
            yield f"qstat said of {op.argument}: {op.result}"
    for job, ops in seen.items():
        for earlier in ops:
            for later in ops:
                if earlier.end < later.start and progress[earlier.result] > progress[later.result]:
                    yield f"{job} was {earlier.result}, and then {later.result}"


def no_oversubscription(history: History) -> Iterator[str]:
    """A job of the idle queue cannot tell when it was suspended, so it does not count."""
    runs = [run for run in history.runs if run.end and run.queue != "idle"]
    changes = [(run.start, run.cpus, run.node) for run in runs]
    changes += [(run.end, -run.cpus, run.node) for run in runs]
    used: Counter[str] = Counter()
    for moment, cpus, node in sorted(changes):
        used[node] += cpus
        if used[node] > history.node_cpus:
            yield f"{node} had {used[node]} CPUs in use at {moment:.3f}"


def limits_hold(history: History) -> Iterator[str]:
    runs = sorted((run.start, run.end, run.job) for run in history.runs if run.queue == "single")
    for (_, end, job), (start, _, other) in zip(runs, runs[1:]):
        if start < end:
            yield f"{job} and {other} ran together in a queue whose max_run is 1"
    elements = defaultdict(list)
    for run in history.runs:
        elements[run.submission].append(run)
    for array, kin in elements.items():
        if any(sum(other.start <= run.start < other.end for other in kin) > ARRAY_THROTTLE
               for run in kin):
            yield f"over {ARRAY_THROTTLE} elements of {array} ran together"


def account_limits_hold(history: History) -> Iterator[str]:
    paid = [run for run in history.runs if run.queue == "paid"]
    for run in paid:
        cpus = sum(other.cpus for other in paid if other.start <= run.start < other.end)
        if cpus > LAB_CPUS:
            yield f"the accounts beneath lab held {cpus} CPUs at {run.start:.3f}"


def reservations_hold(history: History) -> Iterator[str]:
    later = {op.argument for op in history.of("submit", "ok") if op.start > history.reserved}
    runs = [run for run in history.runs if run.node == "n2" and run.queue != "idle"]
    for run in runs:
        cpus = sum(other.cpus for other in runs if other.start <= run.start < other.end)
        if run.name in later and cpus >= history.node_cpus:
            yield f"{run.job} took the reserved CPU"


def no_budget_overspent(history: History) -> Iterator[str]:
    """That queue charges an hour for each CPU, however short the job."""
    hours = sum(run.cpus for run in history.runs
                if run.queue == "paid" and run.start < history.budget_lifted)
    if hours > LAB_HOURS:
        yield f"{hours} hours were used of a budget of {LAB_HOURS}"


def each_job_is_charged_once(history: History) -> Iterator[str]:
    ran = len({run.job for run in history.runs})
    if history.charged_jobs != ran:
        yield f"{ran} jobs ran, and {history.charged_jobs} were charged"
    hours = sum(run.cpus for run in history.runs if run.queue == "paid")
    if history.spent_hours != hours:
        yield f"jobs cost {hours} hours, and {history.spent_hours} were taken from the budget"


def heads_agree(history: History) -> Iterator[str]:
    hashes: dict[int, str] = {}
    for index, digest in history.states:
        if hashes.setdefault(index, digest) != digest:
            yield f"the heads' states differ at entry {index}"
    yield from history.divergences


def availability_returns(history: History) -> Iterator[str]:
    if not history.recovered:
        yield "the cluster did not recover when the faults had ended"
    for kind in "submit", "stat", "step", "write", "read":
        if not history.of(kind, "ok"):
            yield f"no {kind} ever succeeded, so the run shows nothing"


def no_daemon_aborts(history: History) -> Iterator[str]:
    yield from history.disasters


CHECKERS = [no_job_lost, no_job_duplicated, no_job_started_twice, no_number_is_shared,
            dependencies_hold, steps_get_their_own_answers, register_is_linearizable,
            no_stale_qstat, no_oversubscription, limits_hold, account_limits_hold,
            reservations_hold, no_budget_overspent, each_job_is_charged_once, heads_agree,
            availability_returns, no_daemon_aborts]


def check(history: History) -> dict[str, list[str]]:
    """The violations, under the name of each checker that found any."""
    return {checker.__name__: found for checker in CHECKERS if (found := list(checker(history)))}
