"""How long a failover takes, and whether load alone causes one."""

import argparse
import contextlib
import io
import os
import random
import signal
import statistics
import time
from typing import Iterator

from cluster import Cluster

CRASH_TARGET_MS = 100
FREEZE_TARGET_MS = 1000


@contextlib.contextmanager
def trio() -> Iterator[Cluster]:
    cluster = Cluster()
    try:
        yield cluster.up("--ncpus", 64, "--mem", "1tb")
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            cluster.close()


def trial_ms(cluster: Cluster, fault: int) -> float:
    """From the fault to the exit of a qsub that starts right after it. Signal 0 is no fault."""
    cluster.await_agreement()
    pid = cluster.pid(cluster.leader())
    time.sleep(random.uniform(0.1, 0.2))  # so that faults fall anywhere between heartbeats
    start = time.monotonic()
    os.kill(pid, fault)
    cluster.run("qsub", "-h", "--", "true")
    elapsed = time.monotonic() - start
    if fault == signal.SIGSTOP:
        os.kill(pid, signal.SIGCONT)
    cluster.up()
    return 1000 * elapsed


def measure(name: str, fault: int, trials: int) -> float:
    with trio() as cluster:
        times = sorted(trial_ms(cluster, fault) for _ in range(trials))
        assert len(cluster.jobs()) == trials
    median = statistics.median(times)
    print(f"{name:10} median {median:6.1f} ms, least {times[0]:6.1f}, "
          f"90th percentile {times[trials * 9 // 10]:6.1f}, most {times[-1]:6.1f} "
          f"({trials} trials)", flush=True)
    return median


def cpu_ticks() -> tuple[int, int]:
    with open("/proc/stat") as stat:
        ticks = [int(word) for word in stat.readline().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def count_elections(seconds: int) -> int:
    spinners = 4 * (os.cpu_count() or 1)
    with trio() as cluster:
        for _ in range(spinners):
            cluster.submit("while :; do :; done", "-l", f"walltime={seconds + 30}")
        term = cluster.status()["term"]
        idle, total = cpu_ticks()
        deadline = time.monotonic() + seconds
        jobs = 0
        while time.monotonic() < deadline:
            cluster.submit("true", "-o", "/dev/null", "-e", "/dev/null")
            jobs += 1
            time.sleep(0.1)
        elections = int(cluster.status()["term"] - term)
        idle_after, total_after = cpu_ticks()
    busy = 100 - 100 * (idle_after - idle) / (total_after - total)
    print(f"{elections} elections in {seconds} s beside {spinners} spinning jobs and {jobs} short "
          f"ones, with the CPUs {busy:.1f}% busy")
    return elections


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--load-seconds", type=int, default=300)
    options = parser.parse_args()

    measure("no fault", 0, options.trials)
    met = [measure("crash", signal.SIGKILL, options.trials) <= CRASH_TARGET_MS,
           measure("freeze", signal.SIGSTOP, options.trials) <= FREEZE_TARGET_MS,
           count_elections(options.load_seconds) == 0]
    print("All targets are met." if all(met) else "A TARGET IS MISSED.")
    return not all(met)


if __name__ == "__main__":
    raise SystemExit(main())
