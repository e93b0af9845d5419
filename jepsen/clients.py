"""Users who type real commands on login hosts and nodes, and note what they are told."""

import itertools
import random
import re
import shlex
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from checkers import ARRAY_SIZE, ARRAY_THROTTLE, status_of_step
from cluster import wait_for
from history import History, Recorder, Run
from hosts import Host
from testbed import NODE_CPUS, Testbed

TIMEOUT_S = "4"
MAX_OPERATIONS = 200000
STEP_PATIENCE_S = 20  # a step that has begun would wait for a leader without end
TIMED_OUT, KILLED, UNKNOWN_JOB, NO_ANSWER = 124, -9, 153, 186
STEPS_FROM_A_HOST = 3

# node_fail_requeue serves as the register. With this added, no node is ever given up.
OFFSET = 10**6
QUEUES = ["workq"] * 4 + ["single", "idle"]

# The job is its own witness.
JOB = ('note() { echo "$1 $PBS_JOBID $PBS_JOBNAME $(hostname) $NCPUS $PBS_QUEUE '
       '${SLURM_JOB_ID:-$PBS_JOBID} $(date +%s.%N)" >> "$PBS_O_WORKDIR/runs"; }; '
       'note start; eval "$0"; note end')
QSUB = ["qsub", "-o", "/dev/null", "-e", "/dev/null"]
UNTIL_THE_END = 'until [ -e "$PBS_O_WORKDIR/over" ]; do sleep 0.2; done'


class Clients:
    def __init__(self, recorder: Recorder, bed: Testbed, seed: int) -> None:
        self.bed = bed
        self.recorder = recorder
        self.numbers = itertools.count(1000)
        self.printed: list[str] = []
        self.stop = threading.Event()
        # On a host that is cut off, whoever writes soon hangs. One user only reads, and so is
        # still there to be told a stale answer.
        reads = [self.stat, self.read]
        writers = [[submit, self.write, *reads] for submit in [self.submit] * 2 + [self.sbatch]]
        writers[-1].append(self.reorder)
        users = itertools.product([*writers, reads], bed.logins)
        self.threads = [
            threading.Thread(target=self.work, args=(host, habits, random.Random(seed + i)))
            for i, (habits, host) in enumerate(users)]
        self.threads.append(threading.Thread(target=self.run_steps))
        # A node passes on the requests only of users who have a job there.
        self.home_of_steps, _ = [
            bed.admin.run(*QSUB, "-N", f"on-{node.name}", "-l", f"mem=200mb,host={node.name}", "--",
                          "sh", "-c", JOB, UNTIL_THE_END).strip() for node in bed.nodes]
        wait_for(lambda: bed.admin.read("runs").count("start") == 2, "the jobs for steps")

    def submit(self, host: Host, chance: random.Random) -> None:
        op = self.recorder.invoke("submit", f"j{next(self.numbers)}")
        options = ["-q", chance.choice([*QUEUES, "paid"]), "-N", op.argument,
                   "-l", f"ncpus={chance.randint(1, NODE_CPUS - 1)},mem=50mb"]
        if chance.random() < 0.1:
            options += ["-J", f"1-{ARRAY_SIZE}%{ARRAY_THROTTLE}"]
        if chance.random() < 0.2 and self.printed:
            op.after = chance.choice(self.printed[-3:])
            options += ["-W", f"depend=afterok:{op.after}"]
        result = host.attempt(*QSUB, *options, "--", "sh", "-c", JOB,
                              f"sleep {chance.choice([0, 0, 0.05, 0.2])}", MUSTER_TIMEOUT=TIMEOUT_S)
        self.recorder.complete(op, outcome_of(result.returncode), result.stdout.strip())
        if op.outcome == "ok":
            self.printed.append(op.result)

    def sbatch(self, host: Host, chance: random.Random) -> None:
        """Until an upgrade is finished, this is two requests with one id."""
        op = self.recorder.invoke("submit", f"j{next(self.numbers)}")
        array = ["-a", f"1-{ARRAY_SIZE}%{ARRAY_THROTTLE}"] * (chance.random() < 0.2)
        result = host.attempt(
            "sbatch", "--parsable", "-p", chance.choice([*QUEUES, "single,workq"]), *array,
            "-J", op.argument, "-o", "none",
            "-c", chance.randint(1, NODE_CPUS - 1), "--mem=50", "--wrap",
            shlex.join(["sh", "-c", JOB, "true"]),
            PBS_O_WORKDIR=str(self.bed.admin.work), MUSTER_TIMEOUT=TIMEOUT_S)
        if result.returncode == 0:
            self.recorder.complete(op, "ok", f"{result.stdout.strip()}{'[]' * bool(array)}.muster")
            self.printed.append(op.result)
        else:
            self.recorder.complete(op, "unknown")

    def reorder(self, host: Host, chance: random.Random) -> None:
        """Whatever it comes to, every other promise must hold."""
        host.attempt("qorder", *self.printed[-2:], MUSTER_TIMEOUT=TIMEOUT_S)

    def stat(self, host: Host, chance: random.Random) -> None:
        if not self.printed:
            return
        op = self.recorder.invoke("stat", chance.choice(self.printed[-3:]))
        result = host.attempt("qstat", "-xf", op.argument, MUSTER_TIMEOUT=TIMEOUT_S)
        if state := re.search(r"job_state = (\w)", result.stdout):
            is_back = state[1] == "Q" and "could not launch" in result.stdout
            self.recorder.complete(op, "ok", "Q+" if is_back else state[1])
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

    def step(self, host: Host) -> None:
        op = self.recorder.invoke("step", next(self.numbers))
        launcher = (["pbs_tmrsh", self.bed.nodes[0].name] if op.argument % 2
                    else ["srun", "--overlap", "--jobid", self.home_of_steps, "sh", "-c"])
        result = host.attempt(
            "timeout", "--kill-after=5", STEP_PATIENCE_S, *launcher,
            f'echo {op.argument} >> "$PBS_O_WORKDIR/steps"; sleep 0.{op.argument % 5 + 4}; '
            f"echo {op.argument}; exit {status_of_step(op.argument)}",
            PBS_JOBID=self.home_of_steps, MUSTER_TIMEOUT=TIMEOUT_S)
        gave_up = "no answer in" in result.stderr or result.returncode in (TIMED_OUT, KILLED)
        self.recorder.complete(op, "unknown" if gave_up else "ok",
                               (result.returncode, result.stdout))

    def run_steps(self) -> None:
        """In rounds, so that the callers' counters stay alike and are easily confused."""
        callers = [*self.bed.callers * STEPS_FROM_A_HOST, self.bed.nodes[1], self.bed.logins[0]]
        with ThreadPoolExecutor(len(callers)) as pool:
            while not self.stop.is_set():
                list(pool.map(self.step, callers))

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
        (self.bed.admin.work / "over").touch()


def outcome_of(status: int) -> str:
    return "ok" if status == 0 else "unknown" if status == NO_ANSWER else "fail"


def read_runs(notes: str, history: History) -> None:
    latest = {}
    for line in notes.splitlines():
        event, job, name, node, cpus, queue, number, moment = line.split()
        if event == "start":
            latest[job, name] = Run(job, name, node, int(cpus), float(moment), queue=queue,
                                    number=number)
            history.runs.append(latest[job, name])
        else:
            latest[job, name].end = float(moment)
