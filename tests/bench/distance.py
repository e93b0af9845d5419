"""Submission, start and failover where disks are slow, and hosts are apart."""

import contextlib
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple

import failover
import versus
from cluster import BUILD
from figures import Figures
from hosts import Host, Network
from peer import leave_network
from rigs import latencies_ms
from wires import delaying

HELD = "sbatch --hold --wrap true"
ROLES = {"head2": "head", "head3": "head", "n1": "node", "login": "login"}


class Site(NamedTuple):
    has_slow_disks: bool
    round_trip_ms: float
    to_head3_ms: float


SITES = {"no delay": Site(False, 0, 0), "one room": Site(True, 1, 1),
         "a head far away": Site(True, 1, 30)}


@contextlib.contextmanager
def deployed(site: Site) -> Iterator[Network]:
    leave_network()
    network = Network("head1", *ROLES)
    try:
        shutil.copy(BUILD / "lib/slow_disk.so", network.prefix / "lib")
        for host in network.hosts.values() if site.has_slow_disks else []:
            (host.files / "etc/ld.so.preload").write_text("/usr/local/lib/slow_disk.so\n")
        with delaying(network, {**dict.fromkeys(network.hosts, site.round_trip_ms),
                                "head3": site.to_head3_ms}):
            network.deploy(**ROLES)
            network["head1"].qmgr("set server root_jobs = true")
            yield network
    finally:
        network.dismantle()


def outer_pid(host: Host, inner_pid: int) -> int:
    pids = subprocess.check_output(["pgrep", "--ns", str(host.init), "--nslist", "pid"], text=True)
    return next(int(pid) for pid in pids.split()
                if f"NSpid:\t{pid}\t{inner_pid}\n" in Path(f"/proc/{pid}/status").read_text())


def let_head1_lead(network: Network) -> None:
    network["login"].await_agreement()
    if network["login"].leader() != "head1":
        network["login"].run("muster", "head", "transfer", "head1")
    network["login"].await_agreement()


def crash_leader(figures: Figures, name: str, network: Network) -> tuple[float, int]:
    login = network["login"]
    pid = outer_pid(network["head1"], login.head("head1")["pid"])
    result = failover.trial(login, pid, signal.SIGKILL, stream_s=0.2)
    figures.add("apart: sbatch, with a head down", "ms", name, *latencies_ms(login, HELD, 5, 0.01))
    network["head1"].sh("systemctl start musterd")
    let_head1_lead(network)
    return result


def run(figures: Figures, rounds: int) -> None:
    for name, site in SITES.items():
        with deployed(site) as network:
            login = network["login"]
            let_head1_lead(network)
            figures.add("apart: first instruction", "ms", name,
                        *versus.first_instruction_ms(login, 10 * rounds, pause_s=0.05))
            figures.add("apart: sbatch", "ms", name, *latencies_ms(login, HELD, 30 * rounds, 0.01))
            for _ in range(rounds):
                login.sh("scancel -u root")
                figures.add("apart: held, 16 at once", "jobs/s", name,
                            versus.held_rate(login, 480, 16))
            trials = [crash_leader(figures, name, network) for _ in range(2 * rounds)]
            figures.add("apart: failover after a crash", "ms", name, *(ms for ms, _ in trials))
            figures.add("apart: lost", "jobs", name, *(lost for _, lost in trials))
