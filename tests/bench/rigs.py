"""The two schedulers, set up alike: the same nodes, run by nobody, with only loopback."""

import contextlib
import io
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Iterator

from cluster import BUILD, NOBODY, Cluster, Shell
from peer import Slurm, leave_network

# On each of two nodes. Slurm fills them once a second, so that fewer would set its pace.
NCPUS = 128
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

# From Slurm's High Throughput Computing Administration Guide. Its sample SchedulerParameters make
# jobs wait for seconds, so these have the delays at 0.
# It has one port and not several, since a backup in waiting listens only on the first.
HIGH_THROUGHPUT = {
    "AccountingStorageType": "accounting_storage/none",
    "JobAcctGatherType": "jobacct_gather/none",
    "JobCompType": "jobcomp/none",
    "MaxJobCount": "100000",
    "MaxArraySize": "20000",
    "MinJobAge": "2",
    "PriorityType": "priority/basic",
    "ProctrackType": "proctrack/pgid",  # a fifth quicker than linuxproc
    "SchedulerType": "sched/builtin",
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1",
    "SlurmctldDebug": "error",
    "SlurmdDebug": "error",
    "DefMemPerNode": "10",
}

# The filter sees every job. The reservation is in the way of any job that is long enough.
FILTER = ("function slurm_job_submit(job) if job.time_limit == slurm.NO_VAL then "
          "job.time_limit = 10 end return slurm.SUCCESS end")
POLICY = f"""
    set server job_order = multifactor, require_account = true
    set server priority_weight_fairshare = 10000, priority_weight_age = 1000
    create account faculty max_run_res.ncpus = [o:PBS_ALL=1000]
    create account lab parent = faculty, members = nobody, budget_billing_hours = 1000000
    create reservation course start = {int(time.time()) + 86400}, duration = 3600, nodes = n1
    create filter site source = "{FILTER}"
"""


@contextlib.contextmanager
def muster(*options: object, as_nobody: bool = True) -> Iterator[Cluster]:
    leave_network()
    cluster = Cluster()
    try:
        cluster.share_programs()
        shutil.copy(BUILD / "tests/load", cluster.bin)
        if as_nobody:
            os.chown(cluster.top, NOBODY, NOBODY)
            cluster.prefix = AS_NOBODY
        yield cluster.up(*(options or ("--ncpus", NCPUS, "--mem", "256gb")))
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            cluster.close()


@contextlib.contextmanager
def muster_with_policy(*options: object) -> Iterator[Cluster]:
    with muster("--ncpus", NCPUS, "--mem", "256gb", *options) as cluster:
        cluster.run("qmgr", stdin=POLICY)
        yield cluster


@contextlib.contextmanager
def slurm(site: str = Slurm.site, nodes: list[str] = Slurm.nodes, **settings: str
          ) -> Iterator[Slurm]:
    peer = type("Site", (Slurm,), {"site": site, "nodes": nodes})(
        {**HIGH_THROUGHPUT, **settings}, ncpus=NCPUS, backup=True)
    try:
        peer.up()
        peer.prefix = AS_NOBODY
        yield peer
    finally:
        peer.close()


def bash(shell: Shell, script: str) -> str:
    """With no limit on its patience but an hour."""
    return subprocess.run(
        [*shell.prefix, "bash", "-euc", script], cwd=shell.work, text=True, check=True,
        env={**shell.environment, "PATH": f"{shell.bin}:/usr/bin:/bin"}, stdout=subprocess.PIPE,
        timeout=3600).stdout


def seconds(shell: Shell, script: str) -> float:
    start = time.monotonic()
    bash(shell, script)
    return time.monotonic() - start


def latencies_ms(shell: Shell, command: str, times: int, pause_s: float | str) -> list[float]:
    """Timed by the shell that starts it, as a user would."""
    return [int(word) / 1000 for word in bash(shell, f"""
        for _ in $(seq {times}); do
            sleep {pause_s}; start=${{EPOCHREALTIME/.}}
            {{ {command}; }} > /dev/null
            echo $((${{EPOCHREALTIME/.}} - start))
        done""").split()]


def memory_bytes(pid: int, kind: str = "RssAnon") -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(status.partition(f"{kind}:")[2].split()[0])
