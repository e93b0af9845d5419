"""How long a head's loop is held, as seen by asking it for a beacon without pause.

On a machine with fewer CPUs than busy daemons, most of a wait is for the kernel's scheduler. So the
figure is the CPU time that the loop's thread has used between a question and its answer.
"""

import contextlib
import multiprocessing
import os
import struct
import time
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from typing import Iterator

import wire
from cluster import Cluster


def watch(address: str, credentials: Path, pid: int, longest_ms: "Synchronized[float]") -> None:
    def cpu_ms() -> float:
        return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e6

    link = wire.dial(address, credentials).makefile("rwb")
    while True:
        before_ms = cpu_ms()
        link.write(wire.PING)
        link.flush()
        link.read(struct.unpack(">4xI", link.read(8))[0])
        longest_ms.value = max(longest_ms.value, cpu_ms() - before_ms)
        time.sleep(0.002)


@contextlib.contextmanager
def longest_hold(cluster: Cluster) -> Iterator["Synchronized[float]"]:
    """Of any head, in milliseconds."""
    longest_ms: "Synchronized[float]" = multiprocessing.Value("d", 0.0)  # type: ignore[assignment]
    watchers = [multiprocessing.Process(target=watch, args=(
        head["address"], cluster.directory / "login/host.pem", head["pid"], longest_ms))
        for head in cluster.status()["heads"]]
    for watcher in watchers:
        watcher.start()
        os.setpriority(os.PRIO_PROCESS, watcher.pid or 0, -20)
    try:
        yield longest_ms
    finally:
        for watcher in watchers:
            assert watcher.is_alive()
            watcher.kill()
            watcher.join()
