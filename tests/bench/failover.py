"""How long a failover takes, what it loses, and whether load alone causes one."""

import itertools
import os
import random
import signal
import time

import rigs
from cluster import Cluster, Shell
from figures import Figures

FAULTS = {"crash": signal.SIGKILL, "freeze": signal.SIGSTOP}
SLURM_TIMEOUTS_S = {"Slurm, default": 120, "Slurm, shortest": 1}
GIVE_UP_S = 300
NAMES = (f"job{number}" for number in itertools.count())


def submit(shell: Shell) -> str:
    """Names the job, since an id that has been lost is given out again."""
    deadline = time.monotonic() + GIVE_UP_S
    for name in NAMES:
        if shell.attempt("sbatch", "--hold", "-J", name, "--wrap", "true").returncode == 0:
            break
        if time.monotonic() > deadline:
            raise TimeoutError("there has been no failover")
        time.sleep(0.05)
    return name


def trial(shell: Shell, pid: int, fault: int, stream_s: float) -> tuple[float, int]:
    """Milliseconds from the fault until a submission succeeds, and how many of those that were
    acknowledged just before it are gone."""
    deadline = time.monotonic() + random.uniform(stream_s, 2 * stream_s)
    acknowledged = set()
    while time.monotonic() < deadline:
        acknowledged.add(submit(shell))
        time.sleep(0.01)
    start = time.monotonic()
    os.kill(pid, fault)
    submit(shell)
    elapsed_ms = 1000 * (time.monotonic() - start)
    return elapsed_ms, len(acknowledged - set(shell.run("squeue", "-ho", "%j").split()))


def note(figures: Figures, fault: str, who: str, trials: list[tuple[float, int]]) -> None:
    figures.add(f"failover after a {fault}", "ms", who, *(ms for ms, _ in trials))
    figures.add(f"lost in a {fault}", "jobs", who, *(lost for _, lost in trials))


def muster_trial(cluster: Cluster, fault: int) -> tuple[float, int]:
    cluster.await_agreement()
    pid = cluster.pid(cluster.leader())
    result = trial(cluster, pid, fault, stream_s=0.2)
    if fault == signal.SIGSTOP:
        os.kill(pid, signal.SIGCONT)
    cluster.up()
    return result


def slurm_trial(timeout_s: int, fault: int) -> tuple[float, int]:
    with rigs.slurm(SlurmctldTimeout=str(timeout_s)) as slurm:
        try:
            return trial(slurm, slurm.primary.pid, fault, stream_s=5)
        finally:
            slurm.primary.kill()


def run(figures: Figures, rounds: int) -> None:
    for name, fault in FAULTS.items():
        with rigs.muster() as cluster:
            note(figures, name, "muster", [muster_trial(cluster, fault) for _ in range(30)])
        for who, timeout_s in SLURM_TIMEOUTS_S.items():
            try:
                note(figures, name, who, [slurm_trial(timeout_s, fault)
                                          for _ in range(rounds if timeout_s < 60 else 1)])
            except TimeoutError:
                figures.add(f"failover after a {name}", "ms", who, float("inf"))


def run_busy(figures: Figures, rounds: int) -> None:
    """Four spinning jobs to each CPU, and ten short jobs a second."""
    duration_s = 40 * rounds
    with rigs.muster() as cluster:
        for _ in range(4 * (os.cpu_count() or 1)):
            cluster.submit("while :; do :; done", "-l", f"walltime={duration_s + 30}")
        term = cluster.status()["term"]
        deadline = time.monotonic() + duration_s
        while time.monotonic() < deadline:
            cluster.submit("true", "-o", "/dev/null", "-e", "/dev/null")
            time.sleep(0.1)
        figures.add("elections", "", "busy CPUs", cluster.status()["term"] - term)
