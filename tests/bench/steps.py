"""Steps beside Slurm's, in turns; and a job of very many steps, and a step of very many nodes."""

import os
import subprocess
from typing import ContextManager, Iterator

import rigs
from cluster import Cluster, Shell
from figures import Figures
from fleet import Fleet, await_true
from mpi import MPI_ON_LOOPBACK, RING
from rigs import bash, seconds

SITE = """DefMemPerNode=10
NodeName=n[1-4] {here} Port=[7001-7004] CPUs=16 RealMemory=8192
PartitionName=workq Nodes=n[1-4] Default=YES MaxTime=INFINITE State=UP
"""


def schedulers() -> Iterator[tuple[str, ContextManager[Shell]]]:
    yield "muster", rigs.muster("--nodes", 4, "--ncpus", 16, "--mem", "64gb")
    yield "Slurm", rigs.slurm(SITE, ["n1", "n2", "n3", "n4"])


def seconds_in_job(shell: Shell, size: str, script: str) -> float:
    """Timed inside the job, so that the wait for that is left out."""
    (shell.work / "timed").write_text(f"""#!/bin/bash
        set -e -o pipefail; start=${{EPOCHREALTIME/.}}; {script}
        echo $((${{EPOCHREALTIME/.}} - start)) > microseconds""")
    bash(shell, f"rm -f microseconds; sbatch --wait {size} timed")
    return int((shell.work / "microseconds").read_text()) / 1e6


def beside_slurm(figures: Figures, name: str, shell: Shell) -> None:
    figures.add("1,000 steps", "steps/s", name,
                1000 / seconds_in_job(shell, "-n1", "for _ in $(seq 1000); do srun true; done"))
    (shell.work / "ring.c").write_text(RING)
    subprocess.run(["mpicc.mpich", "ring.c"], cwd=shell.work, check=True)
    shell.environment.update(MPI_ON_LOOPBACK)
    figures.add("64 MPI ranks", "s", name, seconds_in_job(
        shell, "-N4 -n64", '[ "$(srun --mpi=pmi2 ./a.out | wc -l)" = 64 ]'))
    task = f"yes {'x' * 99} | head -c 250MB"
    figures.add("1 GB of output", "s", name, seconds_in_job(
        shell, "-N4", f"""[ "$(srun sh -c '{task}' | wc -c)" = {10**9} ]"""))


def run(figures: Figures, rounds: int) -> None:
    for _ in range(rounds):
        for name, rig in schedulers():
            with rig as shell:
                beside_slurm(figures, name, shell)


def backup_bytes(cluster: Cluster) -> int:
    bash(cluster, "rm -f backup; muster backup backup")
    return os.path.getsize(cluster.work / "backup")


def run_many(figures: Figures, rounds: int) -> None:
    with rigs.muster("--heads", 1, "--nodes", 1, "--ncpus", 4) as cluster:
        before = backup_bytes(cluster), rigs.memory_bytes(cluster.pid("head1"))
        seconds_in_job(cluster, "-n4", "seq 100000 | xargs -P4 -n1 srun -n1 true")
        figures.add("100,000 steps: growth", "bytes", "a head's memory",
                    rigs.memory_bytes(cluster.pid("head1")) - before[1])
        figures.add("100,000 steps: growth", "bytes", "the state",
                    backup_bytes(cluster) - before[0])
        assert "1.10000+|90000 steps" in bash(cluster, "sacct -nP -j 1 -o jobid,jobname")


def time_wide_steps(figures: Figures, cluster: Cluster, condition: str, rounds: int) -> None:
    for turn in range(1 + rounds):
        figures.add("a step's start and end", "s", condition + ("" if turn else ", with new links"),
                    seconds(cluster, "srun --jobid 1 true"))


def run_wide(figures: Figures, rounds: int) -> None:
    """On real agents, shepherds and tasks, which all share this machine's CPUs; and then on one
    real node and many simulated ones."""
    with rigs.muster("--heads", 1, "--nodes", 200, "--ncpus", 1) as cluster:
        bash(cluster, "salloc --no-shell -N200 2> /dev/null")
        await_true(lambda: len(list(cluster.directory.glob("n*/spool-*/*.calls"))) == 200,
                   "the shepherds", pause_s=1)
        time_wide_steps(figures, cluster, "200 real nodes", rounds)
    with (rigs.muster("--heads", 1, "--nodes", 1, "--ncpus", 1) as cluster,
          Fleet(cluster, 1999, 1, takes_steps=True) as fleet):
        fleet.await_plans(cluster.status()["term"])
        bash(cluster, "salloc --no-shell -N2000 2> /dev/null")
        await_true(lambda: fleet.launched, "the job to reach its nodes")
        time_wide_steps(figures, cluster, "2,000 simulated nodes", rounds)
        assert bash(cluster, "sacct -nP -j 1.0 -o nnodes,ntasks,state") == "2000|2000|COMPLETED\n"
