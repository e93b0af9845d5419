"""Users who type real commands on a login host, and note what they are told."""

import itertools
import random
import re
import threading
from collections.abc import Callable

from history import History, Recorder, Run
from hosts import Host
from testbed import NODE_CPUS

TIMEOUT_S = "4"
MAX_OPERATIONS = 200000
UNKNOWN_JOB, NO_ANSWER = 153, 186

# node_fail_requeue serves as the register. With this added, no node is ever given up.
OFFSET = 10**6
QUEUES = ["workq"] * 4 + ["single", "idle"]

# The job is its own witness. Its node is in its node file.
JOB = ('note() { echo "$1 $PBS_JOBID $PBS_JOBNAME $(cat $PBS_NODEFILE) $NCPUS $PBS_QUEUE '
       '$(date +%s.%N)" >> "$PBS_O_WORKDIR/runs"; }; note start; sleep "$0"; note end')


class Clients:
    def __init__(self, recorder: Recorder, logins: list[Host], seed: int) -> None:
        self.recorder = recorder
        self.numbers = itertools.count(1000)
        self.printed: list[str] = []
        self.stop = threading.Event()
        # On a host that is cut off, whoever writes soon hangs. One user only reads, and so is
        # still there to be told a stale answer.
        reads = [self.stat, self.read]
        users = itertools.product([[self.submit, self.write, *reads]] * 3 + [reads], logins)
        self.threads = [
            threading.Thread(target=self.work, args=(host, habits, random.Random(seed + i)))
            for i, (habits, host) in enumerate(users)]

    def submit(self, host: Host, chance: random.Random) -> None:
        op = self.recorder.invoke("submit", f"j{next(self.numbers)}")
        result = host.attempt(
            "qsub", "-q", chance.choice(QUEUES), "-N", op.argument,
            "-o", "/dev/null", "-e", "/dev/null", "-l",
            f"ncpus={chance.randint(1, NODE_CPUS)},mem=50mb", "--", "sh", "-c", JOB,
            chance.choice([0, 0, 0.05, 0.2]), MUSTER_TIMEOUT=TIMEOUT_S)
        self.recorder.complete(op, outcome_of(result.returncode), result.stdout.strip())
        if op.outcome == "ok":
            self.printed.append(op.result)

    def stat(self, host: Host, chance: random.Random) -> None:
        if not self.printed:
            return
        op = self.recorder.invoke("stat", chance.choice(self.printed[-3:]))
        result = host.attempt("qstat", "-xf", op.argument, MUSTER_TIMEOUT=TIMEOUT_S)
        if state := re.search(r"job_state = (\w)", result.stdout):
            self.recorder.complete(op, "ok", state[1])
        else:
            self.recorder.complete(op, "ok" if result.returncode == UNKNOWN_JOB else "fail",
                                   result.stderr)

    def write(self, host: Host, chance: random.Random) -> None:
        op = self.recorder.invoke("write", next(self.numbers))
        directive = f"set server node_fail_requeue = {OFFSET + op.argument}"
        result = host.attempt("qmgr", "-c", directive, MUSTER_TIMEOUT=TIMEOUT_S)
        self.recorder.complete(op, outcome_of(result.returncode))

    def read(self, host: Host, chance: random.Random) -> None:
        op = self.recorder.invoke("read", None)
        result = host.attempt("qmgr", "-c", "list server", MUSTER_TIMEOUT=TIMEOUT_S)
        value = re.search(r"node_fail_requeue = (\d+)", result.stdout)
        self.recorder.complete(op, "ok" if value else "fail", value and int(value[1]) - OFFSET)

    def work(self, host: Host, habits: list[Callable[[Host, random.Random], None]],
             chance: random.Random) -> None:
        while (not self.stop.wait(chance.uniform(0, 0.2))
               and len(self.recorder.history.operations) < MAX_OPERATIONS):
            chance.choice(habits)(host, chance)

    def __enter__(self) -> None:
        for thread in self.threads:
            thread.start()

    def __exit__(self, *failure: object) -> None:
        self.stop.set()
        for thread in self.threads:
            thread.join()


def outcome_of(status: int) -> str:
    return "ok" if status == 0 else "unknown" if status == NO_ANSWER else "fail"


def read_runs(notes: str, history: History) -> None:
    latest = {}
    for event, job, name, node, cpus, queue, moment in map(str.split, notes.splitlines()):
        if event == "start":
            latest[job, name] = Run(job, name, node, int(cpus), float(moment), queue=queue)
            history.runs.append(latest[job, name])
        else:
            latest[job, name].end = float(moment)
