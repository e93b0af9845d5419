"""Simulated nodes for a local cluster, in as many processes as their links need."""

import os
import signal
import subprocess
import threading
import time
from typing import Callable

from cluster import BUILD, Cluster

NODES_PER_PROCESS = 2500


def await_true(condition: Callable[[], object], what: str, pause_s: float = 0.1) -> float:
    """Returns how many seconds it took."""
    start = time.monotonic()
    while not condition():
        assert time.monotonic() - start < 900, f"gave up waiting for {what}"
        time.sleep(pause_s)
    return time.monotonic() - start


class Fleet:
    """They yield the CPUs to everything else, since real nodes would have their own."""

    def __init__(self, cluster: Cluster, nodes: int, ncpus: int, takes_steps: bool = False) -> None:
        self.processes: list["subprocess.Popen[str]"] = []
        self.planned: dict[int, list[int]] = {}  # by term, when each process had all its plans
        self.refills_ms: list[float] = []
        self.launched = 0  # processes all of whose nodes have had a job
        for number, first in enumerate(range(0, nodes, NODES_PER_PROCESS)):
            config = cluster.top / f"fleet{number}/muster.conf"
            config.parent.mkdir()
            for name in ("muster.conf", "host.pem"):
                os.link(cluster.directory / "login" / name, config.with_name(name))
            arguments = [config, cluster.directory / "authority.pem", f"r{number}n",
                         min(NODES_PER_PROCESS, nodes - first), ncpus,
                         *([1 + number] if takes_steps else [])]
            self.processes.append(subprocess.Popen(
                ["chrt", "--idle", "0", BUILD / "tests/fleet", *map(str, arguments)], text=True,
                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
            threading.Thread(target=self.listen, args=[self.processes[-1]], daemon=True).start()

    def listen(self, process: "subprocess.Popen[str]") -> None:
        for words in map(str.split, process.stdout or []):
            if words[0] == "refill":
                self.refills_ms.append(int(words[1]))
            elif words[0] == "launched":
                self.launched += 1
            else:
                self.planned.setdefault(int(words[1]), []).append(int(words[3]))

    def await_plans(self, term: int) -> float:
        """Returns the monotonic time at which the last node had its plan of that term."""
        await_true(lambda: len(self.planned.get(term, [])) == len(self.processes), "the nodes")
        return max(self.planned[term]) / 1000

    def end_a_job(self, turn: int) -> None:
        self.processes[turn % len(self.processes)].send_signal(signal.SIGUSR1)

    def __enter__(self) -> "Fleet":
        return self

    def __exit__(self, *details: object) -> None:
        for process in self.processes:
            process.kill()
            process.wait()
