"""Each cost on 10,000 full nodes, as the line grows to a million jobs of 20,000 users
in 2,000 accounts, with budgets and multifactor priority."""

import contextlib
import os
import re
import signal
import threading
import time
from typing import Iterator

import national
import rigs
from cluster import NOBODY, Cluster, is_alive
from figures import Figures
from fleet import Fleet, await_true
from rigs import bash, latencies_ms, memory_bytes, seconds

NODES, NCPUS, USERS = 10000, 32, national.USERS
SIZES = {"10 thousand": 10**4, "100 thousand": 10**5, "1 million": 10**6}
QSUB = "qsub -l select=1:ncpus=4:mem=8gb,walltime=4:00:00 -- sleep 1"
FILLER = "qsub -p 1000 -J 1-1000000 -l select=1:ncpus=1:mem=1mb,walltime=10:00 -- sleep 1"


def count(cluster: Cluster, state: str) -> int:
    return int(re.findall(rf"{state}:(\d+)", cluster.run("qstat", "-Bf"))[0])


def await_rest(cluster: Cluster) -> None:
    def is_resting() -> bool:
        before = count(cluster, "Running")
        time.sleep(1)
        return count(cluster, "Running") == before
    await_true(is_resting, "the scheduler")


def grow_line(cluster: Cluster, waiting: int, step: int) -> None:
    while (missing := waiting - count(cluster, "Queued")) > 0:
        bash(cluster, f"load mixed {max(missing, step)} {USERS}")
        await_rest(cluster)


def largest_head(cluster: Cluster, kind: str = "RssAnon") -> int:
    return max(memory_bytes(head["pid"], kind) for head in cluster.status()["heads"])


@contextlib.contextmanager
def churning(fleet: Fleet) -> Iterator[list[float]]:
    """Ends ten jobs a second, as 36,000 jobs of an hour each would. Gives the time to refill each
    node, which is infinite for one that has not been."""
    refills_ms = fleet.refills_ms = []
    stop = threading.Event()
    ended = 0

    def churn() -> None:
        nonlocal ended
        while not stop.wait(0.1):
            fleet.end_a_job(ended)
            ended += 1

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        yield refills_ms
    finally:
        stop.set()
        thread.join()
    time.sleep(2)
    fleet.refills_ms = []
    refills_ms += [float("inf")] * (ended - len(refills_ms))


@contextlib.contextmanager
def listing_all_jobs(cluster: Cluster) -> Iterator[None]:
    lister = "trap 'kill $!; exit' TERM; while :; do qstat > /dev/null & wait; done"
    with cluster.start("bash", "-c", lister, uid=NOBODY) as listing:
        yield
        listing.terminate()
        listing.wait()


def measure_sure_refill(figures: Figures, size: str, cluster: Cluster, fleet: Fleet) -> None:
    """The scheduler keeps a freed core for a wider job that is ahead in line. Here the first job
    in line always fits."""
    filler = bash(cluster, FILLER).strip()
    await_rest(cluster)
    with listing_all_jobs(cluster), churning(fleet) as refills_ms:
        time.sleep(15)
    figures.add("refill, where the first job fits", "ms", size, *refills_ms)
    cluster.run("qdel", filler)
    await_true(lambda: cluster.attempt("qstat", filler).returncode, "the filler's end")
    await_rest(cluster)


def measure_commands(figures: Figures, size: str, cluster: Cluster, fleet: Fleet) -> None:
    job = bash(cluster, QSUB).strip()
    with listing_all_jobs(cluster), churning(fleet) as refills_ms:
        figures.add("qsub", "ms", size, *latencies_ms(cluster, QSUB, 300, 0.01))
        figures.add("/bin/true", "ms", size, *latencies_ms(cluster, "/bin/true", 300, 0.01))
        figures.add("qstat ID", "ms", size, *latencies_ms(cluster, f"qstat {job}", 300, 0.01))
    figures.add("refill", "ms", size, *refills_ms)
    figures.add("qstat -f ID", "ms", size, *latencies_ms(cluster, f"qstat -f {job}", 20, 0.01))
    figures.add("qstat of all", "s", size, seconds(cluster, "qstat > /dev/null"))
    for command in ("squeue -u", "qstat -u"):
        figures.add(command, "ms", size, *latencies_ms(cluster, f"{command} nobody", 50, 0.01))
    figures.add("squeue of all", "s", size, seconds(cluster, "squeue > /dev/null"))


def has_caught_up(cluster: Cluster, name: str, index: int) -> bool:
    head = cluster.head(name)
    return bool(head["reachable"] and head["voter"] and head["applied_index"] >= index)


def restart(cluster: Cluster, name: str) -> float:
    index = cluster.head(cluster.leader())["applied_index"]
    start = time.monotonic()
    cluster.up()
    await_true(lambda: has_caught_up(cluster, name, index), name, pause_s=0.5)
    return time.monotonic() - start


def await_links(cluster: Cluster, nodes: int) -> float:
    def are_linked() -> bool:
        return all(head.get("linked_nodes") == nodes for head in cluster.status()["heads"])
    waited_s = await_true(are_linked, "the nodes' links", pause_s=1)
    cluster.await_agreement()
    return waited_s


def fail_over(cluster: Cluster, fault: int) -> tuple[str, int, float, float]:
    leader = cluster.leader()
    pid = cluster.pid(leader)
    start = time.monotonic()
    os.kill(pid, fault)
    cluster.run("qsub", "-h", "--", "true")
    return leader, pid, start, 1000 * (time.monotonic() - start)


def measure_failover(figures: Figures, size: str, cluster: Cluster, fleet: Fleet | None) -> None:
    for name, fault in (("crash", signal.SIGKILL), ("freeze", signal.SIGSTOP)):
        leader, pid, start, elapsed_ms = fail_over(cluster, fault)
        figures.add(f"{name} at scale", "ms", size, elapsed_ms)
        if fleet:
            figures.add(f"agents back after a {name}", "s", size,
                        fleet.await_plans(cluster.status()["term"]) - start)
        if fault == signal.SIGSTOP:
            os.kill(pid, signal.SIGCONT)
        else:
            await_true(lambda: not is_alive(pid), "the leader's end")
            figures.add("restart", "s", size, restart(cluster, leader))
        waited_s = await_links(cluster, NODES if fleet else 0)
        if fleet and fault == signal.SIGKILL:
            figures.add("links regained", "s", size, waited_s)


def measure_hasty_leader(figures: Figures, size: str, cluster: Cluster) -> None:
    """A head is made to lead before the nodes have reached it."""
    name = cluster.followers()[0]
    cluster.qmgr("set server node_down_after = 5")
    cluster.kill(name)
    restart(cluster, name)
    cluster.run("muster", "head", "transfer", name)
    await_links(cluster, NODES)
    figures.add("nodes marked down", "", size, cluster.run("muster", "events").count("is down"))
    cluster.qmgr("unset server node_down_after")


@contextlib.contextmanager
def counting_elections(figures: Figures, cluster: Cluster, during: str) -> Iterator[None]:
    term = cluster.status()["term"]
    yield
    cluster.leader()
    figures.add("elections", "", during, cluster.status()["term"] - term)


def measure_emptied_head(figures: Figures, size: str, cluster: Cluster) -> None:
    name = cluster.followers()[0]
    cluster.kill(name)
    cluster.wipe(name)
    figures.add("emptied head", "s", size, restart(cluster, name))
    await_links(cluster, NODES)


def measure_sweeping_changes(figures: Figures, size: str, cluster: Cluster) -> None:
    with counting_elections(figures, cluster, "a new job_order, and qdel of everything"):
        cluster.qmgr("set server job_order = fairshare")
        figures.add("qdel of everything", "s", size, seconds(
            cluster, "qselect | sort -rn | { xargs qdel 2> /dev/null || true; }"))
        await_true(lambda: "total_jobs = 0\n" in cluster.run("qstat", "-Bf"), "the jobs to end")
    with counting_elections(figures, cluster, "history expiring"):
        cluster.qmgr("set server job_history_duration = 1, request_id_duration = 60")
        figures.add("history expiring", "s", size, await_true(
            lambda: not bash(cluster, "qstat -x | head -1"), "the history to go", pause_s=1))


def run(figures: Figures, rounds: int) -> None:
    with rigs.muster("--nodes", 0, as_nobody=False) as cluster:
        for _ in range(5):
            measure_failover(figures, "empty", cluster, None)
        national.load(cluster)
        with Fleet(cluster, NODES, NCPUS) as fleet:
            fleet.await_plans(cluster.status()["term"])
            await_links(cluster, NODES)
            bash(cluster, f"load mixed 20000 {USERS}")  # which nearly fills the nodes
            await_rest(cluster)
            grow_line(cluster, 1, step=2000)
            for _ in range(100):
                cluster.run(*QSUB.split(), uid=NOBODY)
            measure_hasty_leader(figures, "full nodes", cluster)
            base_bytes, base_jobs = largest_head(cluster), count(cluster, "Queued")
            figures.add("head's memory", "MB", "full nodes", base_bytes / 1e6)
            for size, waiting in SIZES.items():
                with counting_elections(figures, cluster, f"growth to {size}"):
                    grow_line(cluster, waiting, step=1000)
                used_bytes = largest_head(cluster)
                figures.add("head's memory", "MB", size, used_bytes / 1e6)
                figures.add("head's mapped files", "MB", size,
                            largest_head(cluster, "RssFile") / 1e6)
                figures.add("memory to a waiting job", "bytes", size,
                            (used_bytes - base_bytes) / (count(cluster, "Queued") - base_jobs))
                for _ in range(rounds):
                    with counting_elections(figures, cluster, f"load and snapshot at {size}"):
                        measure_commands(figures, size, cluster, fleet)
                        measure_sure_refill(figures, size, cluster, fleet)
                        measure_emptied_head(figures, size, cluster)
                    measure_failover(figures, size, cluster, fleet)
            measure_sweeping_changes(figures, size, cluster)
