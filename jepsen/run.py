"""Attack real clusters while clients use them, and check what the clients saw.

This is in the style of Jepsen, and is not Jepsen itself. It needs root, for namespaces.
"""

import argparse
import json
import itertools
import math
import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from checkers import FIRST_VALUE, check
from clients import OFFSET, Clients, read_runs
from cluster import BUILD, wait_for
from history import Fault, History, Recorder
from nemeses import NEMESES, OUTERMOST
from picture import draw
from testbed import NODE_CPUS, TOPOLOGIES, Testbed


class Cell(NamedTuple):
    topology: str
    nemesis: str
    seconds: float
    seed: int

    def __str__(self) -> str:
        return f"{self.topology}-{self.nemesis}-{self.seed}"


def sample_states(bed: Testbed, history: History) -> None:
    history.states += [(head["applied_index"], head["state_hash"])
                       for head in bed.admin.status()["heads"] if head["reachable"]]


def inflict(bed: Testbed, recorder: Recorder, chance: random.Random, names: list[str]) -> None:
    """The first fault, and while it lasts, the others."""
    if not names:
        time.sleep(chance.uniform(0.2, 1.8))
        return
    start = recorder.now()
    for _ in NEMESES[names[0]](bed, chance):
        inflict(bed, recorder, chance, names[1:])
        recorder.history.faults.append(Fault(names[0], start, recorder.now()))


def attack(bed: Testbed, recorder: Recorder, cell: Cell) -> None:
    chance = random.Random(cell.seed)
    while recorder.now() < cell.seconds:
        time.sleep(chance.uniform(0.2, 1))
        for host in bed.heads:  # a full disk can tell late
            bed.start(host)
        sample_states(bed, recorder.history)
        if bed.old_heads and recorder.now() > cell.seconds / 4:
            bed.upgrade(chance.choice(bed.old_heads))
        if bed.add_accounts() and recorder.history.reserved == math.inf and bed.reserve():
            recorder.history.reserved = recorder.now()
        names = [cell.nemesis]
        if cell.nemesis == "mixed":
            inner = chance.sample(sorted(set(NEMESES) - OUTERMOST), chance.randint(0, 2))
            names = [chance.choice(sorted(NEMESES)), *inner]
        inflict(bed, recorder, chance, names)


def await_recovery(bed: Testbed, history: History) -> None:
    def lift_budget() -> bool:
        for host in bed.heads:
            bed.start(host)
        history.budget_lifted = min(history.budget_lifted, time.time())
        return bed.add_accounts() and bed.admin.attempt(
            "qmgr", "-c", "set account lab budget_billing_hours = 1000000",
            MUSTER_TIMEOUT="1").returncode == 0

    def is_idle() -> bool:
        for host in bed.heads:
            bed.start(host)
        result = bed.admin.attempt("qstat", "-B", MUSTER_TIMEOUT="1")
        return result.returncode == 0 and result.stdout.split()[-7:-5] == ["0", "0"]

    try:
        while bed.old_heads:
            bed.upgrade(bed.old_heads[0])
        wait_for(lift_budget, "the newest format")
        wait_for(is_idle, "the jobs to end")
        bed.admin.await_agreement()
        sample_states(bed, history)
        history.final_jobs = {id: job["Job_Name"] for id, job in bed.admin.jobs().items()}
        history.divergences = [line for line in bed.admin.run("muster", "events").splitlines()
                               if "state" in line and "differ" in line]
        usage = json.loads(bed.admin.run("muster", "usage", "--json"))
        history.charged_jobs = sum(row["jobs"] for row in usage)
        history.spent_hours = json.loads(bed.admin.run("muster", "budget", "--json"))[0]["spent"]
    except AssertionError as error:
        history.recovered = False
        history.disasters.append(f"{error}\n{bed.admin.attempt('muster', 'status').stdout}")


def run_cell(cell: Cell) -> tuple[History, dict[str, list[str]]]:
    results = BUILD / "jepsen" / str(cell)
    results.mkdir(parents=True, exist_ok=True)
    history = History(NODE_CPUS)
    bed = Testbed(cell.topology)
    try:
        bed.deploy()
        bed.admin.qmgr(f"set server node_fail_requeue = {OFFSET + FIRST_VALUE}")
        recorder = Recorder(history)
        try:
            with Clients(recorder, bed, cell.seed):
                attack(bed, recorder, cell)
        except AssertionError as error:
            history.disasters.append(f"an admin's command failed: {error}")
        await_recovery(bed, history)
        read_runs(bed.admin.read("runs"), history)
        history.steps_begun = list(map(int, bed.admin.read("steps").split()))
        history.disasters += bed.audit_daemons()
    finally:
        bed.close(results)
    history.save(results / "history.json")
    (results / "latency.svg").write_text(draw(history, str(cell)))
    return history, check(history)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topology", nargs="+", choices=TOPOLOGIES, default=list(TOPOLOGIES))
    parser.add_argument("--nemesis", nargs="+", choices=[*NEMESES, "mixed"],
                        default=[*NEMESES, "mixed"])
    parser.add_argument("--seconds", type=float, default=30, help="of faults in each cell")
    parser.add_argument("--seed", type=int, default=1, help="fixes the faults, not their timing")
    parser.add_argument("--parallel", type=int, default=os.cpu_count(), help="cells at a time")
    options = parser.parse_args()
    if os.geteuid() != 0:
        print("jepsen: skipped, since it needs root")
        return 0

    cells = [Cell(topology, nemesis, options.seconds, options.seed) for nemesis, topology
             in itertools.product(options.nemesis, options.topology)]
    totals: Counter[str] = Counter()
    with ProcessPoolExecutor(options.parallel) as pool:
        for cell, (history, violations) in zip(cells, pool.map(run_cell, cells)):
            counts = Counter(op.outcome for op in history.operations)
            counts.update(faults=len(history.faults), jobs=len(history.runs))
            print(f"{cell}: {'FAILED' if violations else 'passed'}; {dict(counts)}", flush=True)
            for checker, found in violations.items():
                print(f"    {checker}: {len(found)}, such as: {found[0]}")
            totals.update(counts, failed=bool(violations))
    failed = totals.pop("failed", 0)
    print(f"In all {dict(totals)}. Histories, logs and pictures are in {BUILD / 'jepsen'}.")
    print(f"jepsen: {len(cells) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
