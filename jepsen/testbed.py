"""A cluster of namespaces whose daemons are our children, so that we see how each one ends."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from checkers import LAB_CPUS, LAB_HOURS
from cluster import BUILD, DISASTER, LAST_RELEASE, wait_for
from hosts import Host, Network

TOPOLOGIES = {
    "trio": {"head1": "head", "head2": "head", "head3": "head"},
    "five": {f"head{number}": "head" for number in range(1, 6)},
    "pair": {"head1": "head", "head2": "head", "witness": "witness"},
}
if LAST_RELEASE.exists():  # its heads begin as the last release, and are upgraded one by one
    TOPOLOGIES["upgrade"] = TOPOLOGIES["trio"]
CALLERS = ["caller1", "caller2", "caller3"]  # login hosts that only run steps
OTHERS = {"n1": "node", "n2": "node", **dict.fromkeys(["login1", "login2", *CALLERS], "login")}
NODE_CPUS = 4
STEPPED_ASIDE = 78
NODE_PORT = 7478
FULL_DISK = re.compile("when the disk has room|No space left")
PRELOAD = ["LD_PRELOAD=/usr/local/lib/faults.so", "ASAN_OPTIONS=verify_asan_link_order=0"]
FILTER = ("function slurm_job_submit(job) if job.partition == 'paid' then "
          "job.account = ({'left', 'right'})[math.random(2)] end return slurm.SUCCESS end")
ACCOUNTS = f"""
    set server job_order = multifactor
    create account lab max_run_res.ncpus = [o:PBS_ALL={LAB_CPUS}]
    set account lab budget_billing_hours = {LAB_HOURS}
    create account left parent = lab; create account right parent = lab
    create filter books source = "{FILTER}"
    create queue paid charge_min_walltime = 1:00:00, resources_default.walltime = 1:00:00
    set queue paid acl_accounts = lab, enabled = true, started = true"""


class Testbed:
    def __init__(self, topology: str) -> None:
        self.roles = {**TOPOLOGIES[topology], **OTHERS}
        self.network = Network(*self.roles)
        self.heads = [self.network[name] for name in TOPOLOGIES[topology]]
        self.nodes = [self.network["n1"], self.network["n2"]]
        self.logins = [self.network["login1"], self.network["login2"]]
        self.callers = [self.network[name] for name in CALLERS]
        self.admin = self.logins[0]
        self.old_heads = list(self.heads) if topology == "upgrade" else []
        self.daemons: dict[str, "subprocess.Popen[bytes]"] = {}
        self.disasters: list[str] = []
        self.has_accounts = False

    def deploy(self) -> None:
        first = self.heads[0]
        shutil.copy(BUILD / "lib/faults.so", self.network.prefix / "lib")
        listing = "".join(f"[{'witness' if host.name == 'witness' else 'heads'}]\n"
                          f"{host.name} = {host.ipv4}\n" for host in self.heads)
        (first.files / "etc/muster").mkdir(exist_ok=True)
        (first.files / "etc/muster/muster.conf").write_text(
            f"[host]\ndirectory = /var/lib/muster\nsocket = /run/muster/socket\n{listing}")
        for host in self.heads:
            host.sh("mkdir /var/lib/muster /var/lib/synced;"
                    "mount -t tmpfs -o size=64m state /var/lib/muster")
        for host in self.nodes:  # a /tmp of its own, which may hide the folder that all share
            top = self.network.top
            host.sh(f"mount --bind {top} /mnt; mount -t tmpfs scratch /tmp;"
                    f"mkdir -p {top}; mount --move /mnt {top}")
        if self.old_heads:
            shutil.copytree(LAST_RELEASE / "build/bin", self.network.prefix / "old", symlinks=True)
        first.run("env", *PRELOAD, self.program(first, "muster"), "init")
        self.start(first)
        for name, role in list(self.roles.items())[1:]:
            first.sh(f"muster enroll {name} --role {role}; scp {name}.bundle {name}:")
            self.network[name].sh(f"muster join {name}.bundle; printf '[node]\\nncpus = {NODE_CPUS}"
                                  "\\n' >> /etc/muster/muster.conf")
            self.start(self.network[name])
        for host in self.callers:  # so that their steps go by way of the leader
            host.run("ip", "rule", "add", "dport", NODE_PORT, "prohibit")
        self.admin.await_agreement()
        self.admin.qmgr("set server root_jobs = true, node_down_after = 2, checkpoint_entries = 16")
        self.admin.run("muster", "apply", "-", stdin="""
            create queue single max_run = [o:PBS_ALL=1], enabled = true, started = true
            create queue idle preempt = suspend, enabled = true, started = true""")

    def add_accounts(self) -> bool:
        """It fails until the upgrade is finished."""
        self.has_accounts = self.has_accounts or not self.old_heads and self.admin.attempt(
            "muster", "apply", "-", stdin=ACCOUNTS, MUSTER_TIMEOUT="2").returncode == 0
        return self.has_accounts

    def reserve(self) -> bool:
        """One of n2's CPUs, for nobody and for good."""
        result = self.admin.attempt(
            "qmgr", "-c", "create reservation kept nodes = n2, ncpus = 1, ignore_jobs = true",
            MUSTER_TIMEOUT="2")
        return result.returncode == 0 or "exists already" in result.stderr

    def program(self, host: Host, name: str) -> str:
        return f"/usr/local/{'old' if host in self.old_heads else 'bin'}/{name}"

    def upgrade(self, host: Host) -> None:
        self.kill(host)
        self.old_heads.remove(host)
        self.start(host)

    def is_upgraded(self) -> bool:
        return not self.old_heads and "format_version = 2\n" in self.admin.attempt(
            "qmgr", "-c", "list server", MUSTER_TIMEOUT="1").stdout

    def start(self, host: Host) -> None:
        if self.is_running(host):
            return
        is_head = host in self.heads
        variables = PRELOAD if is_head else []
        with open(host.files / "log/daemon.log", "a") as log:
            self.daemons[host.name] = subprocess.Popen(
                [*host.prefix, "env", *variables,
                 self.program(host, "musterd" if is_head else "muster-node")],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={"PATH": "/usr/bin:/bin"})

    def is_running(self, host: Host) -> bool:
        """Notes a daemon that has ended without our doing, unless a full disk excuses it."""
        daemon = self.daemons.get(host.name)
        if daemon and daemon.poll() is not None:
            last_words = host.log().strip().rpartition("\n")[2]
            if daemon.returncode != STEPPED_ASIDE or not FULL_DISK.search(last_words):
                self.disasters.append(f"{host.name} ended with {daemon.returncode}")
            del self.daemons[host.name]
        return host.name in self.daemons

    def signal(self, host: Host, number: int) -> None:
        """nsenter has forked the daemon, and stops and ends with it."""
        def child() -> object:
            found = subprocess.run(["pgrep", "-P", str(self.daemons[host.name].pid)],
                                   capture_output=True).stdout
            return found or not self.is_running(host)

        if self.is_running(host) and (pid := wait_for(child, "the daemon")) is not True:
            os.kill(int(pid), number)
            if number != signal.SIGSTOP:
                self.daemons[host.name].send_signal(signal.SIGCONT)

    def kill(self, *hosts: Host) -> None:
        for host in hosts:
            self.signal(host, signal.SIGKILL)
        for host in hosts:
            if daemon := self.daemons.pop(host.name, None):
                daemon.wait()

    def audit_daemons(self) -> list[str]:
        for host in self.network.hosts.values():
            self.is_running(host)
            self.disasters += [f"{host.name}: {line[0]}" for line in DISASTER.finditer(host.log())]
        return self.disasters

    def close(self, results: Path) -> None:
        for host in self.network.hosts.values():
            (results / f"{host.name}.log").write_text(host.log())
        self.kill(*self.network.hosts.values())
        self.network.dismantle()
