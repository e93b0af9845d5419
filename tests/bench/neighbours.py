"""What one user's commands cost another's, and the daemons."""

import contextlib
import socket
import threading
from typing import Callable, ContextManager, Iterator

import rigs
from cluster import NOBODY, Cluster
from figures import Figures
from rigs import bash, latencies_ms, memory_bytes
from wire import LIST_JOBS


@contextlib.contextmanager
def looping(cluster: Cluster, command: str, loops: int) -> Iterator[None]:
    stop = cluster.work / "stop"
    script = f"for _ in $(seq {loops}); do until [ -e stop ]; do {command}; done & done; wait"
    with cluster.start("nice", "bash", "-c", f"({script}) > /dev/null", uid=NOBODY) as process:
        try:
            yield
        finally:
            stop.touch()
            process.wait()
            stop.unlink()


@contextlib.contextmanager
def never_reading(cluster: Cluster) -> Iterator[None]:
    """Asks for listings on 100 connections, and opens each again when it is cut off."""
    stop = threading.Event()

    def ask() -> None:
        while not stop.is_set():
            with socket.socket(socket.AF_UNIX) as link, contextlib.suppress(OSError):
                link.settimeout(5)
                link.connect(cluster.environment["MUSTER_SOCKET"])
                while not stop.wait(0.1):
                    link.sendall(10 * LIST_JOBS)

    threads = [threading.Thread(target=ask) for _ in range(100)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


NUISANCES: dict[str, Callable[[Cluster], ContextManager[None]]] = {
    "nobody": lambda cluster: contextlib.nullcontext(),
    "16 loops of qstat -f": lambda cluster: looping(cluster, "qstat -f 1 2 3; qstat -u x", 16),
    "16 loops of qstat": lambda cluster: looping(cluster, "qstat", 16),
    "16 loops of qsub": lambda cluster: looping(cluster, "qsub -h -- true", 16),
    "a pipeline": lambda cluster: looping(cluster, "load held 20000 1", 1),
    "100 that never read": never_reading,
}


def run(figures: Figures, rounds: int) -> None:
    for name, nuisance in NUISANCES.items():
        with rigs.muster(as_nobody=False) as cluster:
            bash(cluster, "load held 20000 1")
            relay = int(bash(cluster, f"pgrep -f '^[^ ]*muster-node .*{cluster.directory}/login'"))
            leader = cluster.pid(cluster.leader())
            before = {pid: memory_bytes(pid) for pid in (relay, leader)}
            with nuisance(cluster):
                cluster.prefix = ["setpriv", "--reuid=20000", "--regid=20000", "--clear-groups"]
                for command in ("qsub -h -- true", "qstat 1"):
                    figures.add(f"another's {command.split()[0]}", "ms", name,
                                *latencies_ms(cluster, command, 100 * rounds, 0.01))
                for who, pid in (("relay", relay), ("leader", leader)):
                    figures.add(f"{who}'s growth", "MB", name,
                                (memory_bytes(pid) - before[pid]) / 1e6)
            cluster.prefix = []
