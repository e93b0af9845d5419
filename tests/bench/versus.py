"""The same commands for muster and for Slurm, in turns, each on a fresh cluster."""

import contextlib
import os
import time
from pathlib import Path
from typing import Callable, ContextManager, Iterator

import rigs
from cluster import Shell
from figures import Figures
from rigs import bash, latencies_ms, seconds

SCHEDULERS: dict[str, Callable[[], ContextManager[Shell]]] = {
    "muster": rigs.muster_with_policy, "Slurm": rigs.slurm}

# Asks ever less often, so that asking costs little, and the end is seen at most 2% late.
UNTIL_EMPTY = """
    while [ -n "$(squeue -h -o %i)" ]; do
        sleep "$((20 + (${EPOCHREALTIME/.} - start) / 50000))e-3"
    done"""
NO_OP = "printf '#!/bin/sh\\ntrue\\n' > no-op; chmod +x no-op"


def cpu_ticks() -> tuple[int, int]:
    """Those in which the machine's CPUs were idle, and all."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


@contextlib.contextmanager
def noting_load(figures: Figures, work: str, name: str) -> Iterator[None]:
    """A scheduler that keeps the CPUs busy is held back by its work, and not by a setting."""
    before = cpu_ticks()
    yield
    idle, total = (now - then for now, then in zip(cpu_ticks(), before))
    figures.add(f"{work}: CPUs busy", "%", name, 100 * (1 - idle / total))


def until_all_have_ended(shell: Shell, script: str) -> float:
    return seconds(shell, f"start=${{EPOCHREALTIME/.}}; {script}; {UNTIL_EMPTY}")


def stream_rate(shell: Shell, jobs: int) -> float:
    elapsed = until_all_have_ended(shell, f"for _ in $(seq {jobs}); do sbatch --wrap true; done")
    assert len(list(shell.work.glob("slurm-*.out"))) == jobs
    return jobs / elapsed


def array_rate(shell: Shell, jobs: int) -> float:
    """All write to one file, which is empty unless some have failed to start."""
    bash(shell, NO_OP)
    elapsed = until_all_have_ended(shell, f"sbatch -a 1-{jobs} -o out --open-mode=append no-op")
    assert (shell.work / "out").read_text() == ""
    return jobs / elapsed


def xargs_rate(shell: Shell, jobs: int) -> float:
    return jobs / seconds(shell, f"seq {jobs} | xargs -n 1 -P {2 * rigs.NCPUS} ./no-op")


def first_instruction_ms(shell: Shell, times: int, pause_s: float | str) -> list[float]:
    bash(shell, "mkfifo begun")
    return latencies_ms(shell, "sbatch -o /dev/null --wrap 'echo > begun' & read < begun", times,
                        pause_s)


def loop_rate(shell: Shell, command: str, times: int, clients: int) -> float:
    return times / seconds(shell, f"""
        for _ in $(seq {clients}); do
            for _ in $(seq {times // clients}); do {command}; done &
        done; wait""")


def held_rate(shell: Shell, jobs: int, clients: int) -> float:
    rate = loop_rate(shell, "sbatch --hold --wrap true", jobs, clients)
    assert len(bash(shell, "squeue -h -o %i").split()) == jobs
    return rate


def stream_floor(shell: Shell, jobs: int) -> float:
    """The same loop with no scheduler: a command starts, and a shell with an output file."""
    bash(shell, NO_OP)
    return jobs / seconds(
        shell, f"for i in $(seq {jobs}); do sbatch -V; ./no-op > floor-$i & done; wait")


def sync_ms(shell: Shell) -> list[float]:
    """Of one page, written over on the disk that the heads use."""
    fd = os.open(shell.work / "synced", os.O_WRONLY | os.O_CREAT)
    samples = []
    for _ in range(200):
        start = time.monotonic()
        os.pwrite(fd, os.urandom(4096), 0)
        os.fdatasync(fd)
        samples.append(1000 * (time.monotonic() - start))
    os.close(fd)
    return samples


def run(figures: Figures, rounds: int) -> None:
    for _ in range(rounds):
        for name, rig in SCHEDULERS.items():
            with rig() as shell:
                with noting_load(figures, "2,000 sbatch", name):
                    figures.add("2,000 sbatch", "jobs/s", name, stream_rate(shell, 2000))
                if name == "muster":
                    figures.add("2,000 sbatch", "jobs/s", "floor", stream_floor(shell, 2000))
        for name, rig in SCHEDULERS.items():
            with rig() as shell:
                with noting_load(figures, "array of 10,000", name):
                    figures.add("array of 10,000", "jobs/s", name, array_rate(shell, 10000))
                if name == "muster":
                    figures.add("array of 10,000", "jobs/s", "xargs", xargs_rate(shell, 10000))
        for name, rig in SCHEDULERS.items():
            with rig() as shell:
                figures.add("first instruction", "ms", name, *first_instruction_ms(
                    shell, 15, pause_s="$((RANDOM % 1000))e-3"))  # anywhere in Slurm's second
        for clients in (1, 16):
            for name, rig in SCHEDULERS.items():
                with rig() as shell:
                    figures.add(f"held, {clients} at once", "jobs/s", name,
                                held_rate(shell, 960, clients))
                    if name == "muster":
                        figures.add(f"held, {clients} at once", "jobs/s", "floor",
                                    loop_rate(shell, "sbatch -V", 960, clients))
        with rigs.muster_with_policy() as shell:
            figures.add("sync", "ms", "disk", *sync_ms(shell))
            figures.add("pipelined", "jobs/s", "muster",
                        100000 / seconds(shell, "load held 100000 1"))
        with rigs.muster() as shell:
            figures.add("pipelined", "jobs/s", "no policy",
                        100000 / seconds(shell, "load held 100000 1"))
        with rigs.muster_with_policy("--heads", 1) as shell:
            figures.add("pipelined", "jobs/s", "one head",
                        100000 / seconds(shell, "load held 100000 1"))
