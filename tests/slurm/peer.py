"""Debian's Slurm, unpacked into a folder and run by nobody, where there is only loopback."""

import ctypes
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

from cluster import BUILD, NOBODY, Shell, wait_for

PACKAGES = ["liblua5.1-0", "libmunge2", "munge", "slurm-wlm-basic-plugins", "slurm-client",
            "slurmctld", "slurmd"]
NEW_NETWORK, NEW_HOST_NAME = 0x40000000, 0x04000000

# A controller knows its part by its host's name, and listens where that name leads. These are
# 127.0.0.1 and 127.0.0.2, written so that they need no name service and have no dot to be cut at.
PRIMARY, BACKUP = "2130706433", "2130706434"

CONFIGURATION = """ClusterName=muster
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny
SlurmUser=nobody
SlurmdUser=nobody
AuthInfo=socket={top}/munge/socket
PluginDir={top}/root/usr/lib/x86_64-linux-gnu/slurm-wlm
PlugStackConfig=/dev/null
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/state/%n
SlurmctldPidFile={top}/state/slurmctld.pid
SlurmdPidFile={top}/state/%n.pid
SlurmctldLogFile={top}/state/slurmctld.log
SlurmdLogFile={top}/state/%n.log
FirstJobId=20000
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
"""

TWO_NODES = """DefMemPerNode=1000
NodeName=n[1-2] {here} Port=[7001-7002] CPUs={ncpus} RealMemory=8192
PartitionName=workq Nodes=n[1-2] Default=YES MaxTime=INFINITE State=UP
"""


def download(packages: list[str]) -> list[Path]:
    folder = BUILD / "slurm"
    folder.mkdir(exist_ok=True)
    if missing := [name for name in packages if not any(folder.glob(f"{name}_*.deb"))]:
        subprocess.run(["apt-get", "download", "-qq", *missing], cwd=folder, check=True)
    return [next(folder.glob(f"{name}_*.deb")) for name in packages]


def leave_network() -> None:
    """Moves this process to a new one, with only loopback."""
    assert ctypes.CDLL(None).unshare(NEW_NETWORK) == 0, "this needs root"
    subprocess.run(["/sbin/ip", "link", "set", "lo", "up"], check=True)


def rename_host(name: str) -> None:
    """For this process and its later children alone."""
    assert ctypes.CDLL(None).unshare(NEW_HOST_NAME) == 0, "this needs root"
    socket.sethostname(name)


class Slurm(Shell):
    """Two nodes of 8 GiB. The calling process moves to a network of its own."""

    packages = PACKAGES
    nodes = ["n1", "n2"]
    site = TWO_NODES

    def __init__(self, settings: dict[str, str] | None = None, ncpus: int = 4,
                 backup: bool = False) -> None:
        super().__init__()
        root = self.top / "root"
        for package in download(self.packages):
            subprocess.run(["dpkg-deb", "-x", package, root], check=True)
        leave_network()
        # Its getaddrinfo() finds nothing on a host whose only address is 127.0.0.1.
        subprocess.run(["/sbin/ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
        for name in ("munge", "state", *(f"state/{node}" for node in self.nodes)):
            (self.top / name).mkdir()
            os.chown(self.top / name, NOBODY, NOBODY)
        settings = settings or {}
        text = (CONFIGURATION + self.site).format(
            top=self.top, host=PRIMARY, ncpus=ncpus,
            here=f"NodeHostname={PRIMARY} NodeAddr=127.0.0.1")
        lines = text.splitlines()
        lines = [line for line in lines if line.partition("=")[0] not in settings]
        lines += [f"{name}={value}" for name, value in settings.items()]
        lines += [f"SlurmctldHost={BACKUP}(127.0.0.2)"] * backup
        (self.top / "slurm.conf").write_text("\n".join(lines) + "\n")
        self.has_backup = backup
        libraries = root / "usr/lib/x86_64-linux-gnu"
        self.bin = root / "usr/bin"
        self.environment.update(SLURM_CONF=str(self.top / "slurm.conf"),
                                LD_LIBRARY_PATH=f"{libraries}:{libraries}/slurm-wlm")
        self.daemons = ExitStack()

    def serve(self, name: str, *arguments: object) -> "subprocess.Popen[bytes]":
        """Each looks at its own name, which Debian gives it through a link."""
        daemon = subprocess.Popen(
            [name.removesuffix("-wlm"), *map(str, arguments)],
            executable=self.top / "root/usr/sbin" / name, env=self.environment,
            user=NOBODY, group=NOBODY, extra_groups=[], cwd=self.top / "state",
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.daemons.callback(daemon.wait)
        self.daemons.callback(daemon.terminate)
        return daemon

    def start_accounting(self) -> None:
        """It keeps none."""

    def up(self) -> None:
        munge = self.top / "munge"
        self.run(self.top / "root/usr/sbin/mungekey", "-k", munge / "key", uid=NOBODY)
        self.serve("munged", "--foreground", "--force", "--num-threads=10", *(
            f"--{option}={munge}/{name}" for option, name in [
                ("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"),
                ("seed-file", "seed")]))
        wait_for((munge / "socket").exists, "munged")
        rename_host(PRIMARY)
        self.start_accounting()
        self.primary = self.serve("slurmctld-wlm", "-D")
        for node in self.nodes:
            self.serve("slurmd-wlm", "-D", "-N", node,
                       "-d", self.top / "root/usr/sbin/slurmstepd-wlm")
        wait_for(lambda: self.attempt("sinfo", "-ho", "%D %t").stdout
                 == f"{len(self.nodes)} idle\n", "the nodes")
        if self.has_backup:
            (self.top / "state/slurmctld.pid").unlink()  # or it would stop the primary
            rename_host(BACKUP)
            self.serve("slurmctld-wlm", "-D")
            rename_host(PRIMARY)
            wait_for(lambda: self.attempt("scontrol", "ping").stdout.count(" UP") == 2,
                     "the backup")

    def close(self) -> None:
        self.daemons.close()
        shutil.rmtree(self.top)
