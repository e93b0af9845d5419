"""Hosts that are namespaces on one bridge, each with its own /etc, /run and /var/lib.

A namespace lasts only as long as its processes, so nothing is left on the machine. Needs root.
"""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Optional

from cluster import BUILD, DISASTER, ROOT, Shell

PRIVATE = {"etc": "/etc", "lib": "/var/lib", "log": "/var/log", "run": "/run", "root": "/root"}


def hold_namespaces(*kinds: str) -> "subprocess.Popen[bytes]":
    holder = subprocess.Popen(["unshare", *kinds, "sh", "-c", "echo; exec cat"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert holder.stdout and holder.stdout.readline()
    return holder


class Host(Shell):
    def __init__(self, network: "Network", name: str, number: int) -> None:
        super().__init__(network.top)
        self.name = name
        self.ipv4, self.ipv6 = f"192.0.2.{number}", f"2001:db8::{number}"
        self.files = network.top / "hosts" / name
        self.bin = Path("/usr/local/bin")
        self.holder = hold_namespaces("--net", "--mount", "--uts", "--pid", "--fork",
                                      "--kill-child", "--mount-proc")
        self.init = int(subprocess.check_output(["pgrep", "-P", str(self.holder.pid)]))
        self.prefix = ["nsenter", "-t", str(self.init), "-n", "-m", "-u", "-p", f"--wd={self.work}"]
        for folder in PRIVATE:
            (self.files / folder).mkdir(parents=True)
        mounts = "; ".join(f"mount --bind {self.files / k} {v}" for k, v in PRIVATE.items())
        network.sh(f"ip link add v{number} type veth peer name eth0 netns {self.init};"
                   f"ip link set v{number} master switch up")
        self.run("sh", "-ec", f"""
            cp -a /etc/. {self.files}/etc; {mounts}; mount --bind {network.prefix} /usr/local
            hostname {name}; ip link set lo up; ip link set eth0 up
            ip address add {self.ipv4}/24 dev eth0; ip address add {self.ipv6}/64 dev eth0 nodad""")

    def sh(self, line: str, uid: Optional[int] = None) -> str:
        """As typed at a prompt: root's in its home, a user's in the directory that all share."""
        user = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"] if uid else []
        return self.run(*user, "bash", "-ec", line if uid else f"cd /root; {line}")

    def drop_from(self, *others: "Host") -> None:
        rules = "".join(f"ip saddr {x.ipv4} drop; ip6 saddr {x.ipv6} drop; " for x in others)
        self.run("nft", f"table inet faults {{ chain in {{ type filter hook input priority 0; "
                        f"{rules}}}; }}")

    def heal(self) -> None:
        self.run("nft", "flush ruleset")

    def log(self) -> str:
        return "".join(log.read_text(errors="replace") for log in self.files.glob("log/*.log"))

    def close(self) -> None:
        self.holder.communicate()  # its first process ends, and with that all others


class Network:
    def __init__(self, *names: str) -> None:
        shell = Shell()
        self.top = shell.top
        self.prefix = self.top / "stage/usr/local"
        self.hosts: dict[str, Host] = {}
        self.holder = hold_namespaces("--net")
        try:
            shell.run("make", "-s", "-C", ROOT, "install", f"BUILD={os.path.relpath(BUILD, ROOT)}",
                      f"DESTDIR={self.top}/stage")
            for stand_in in (Path(__file__).parent / "stand-ins").iterdir():
                shutil.copy(stand_in, self.prefix / "bin" / stand_in.stem)
            self.sh("ip link add switch type bridge; ip link set switch up")
            for number, name in enumerate(names, 1):
                self.hosts[name] = Host(self, name, number)
        except BaseException:
            self.close()
            raise
        for host in self.hosts.values():  # as Debian has it, a host's own name is on loopback
            (host.files / "etc/hosts").write_text("127.0.0.1 localhost\n" + "".join(
                f"{'127.0.1.1' if x is host else x.ipv4} {x.name}\n" for x in self.hosts.values()))

    def __getitem__(self, name: str) -> Host:
        return self.hosts[name]

    def sh(self, line: str) -> None:
        subprocess.run(["nsenter", "-t", str(self.holder.pid), "-n", "sh", "-ec", line], check=True,
                       env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})

    def deploy(self, **roles: str) -> None:
        """The first host is the first head."""
        first = next(iter(self.hosts.values()))
        first.sh("muster init; systemctl start musterd")
        for name, role in roles.items():
            votes = role in ("head", "witness")
            first.sh(f"muster enroll {name} --role {role}; scp {name}.bundle {name}:")
            self[name].sh(f"muster join {name}.bundle; "
                          f"systemctl start {'musterd' if votes else 'muster-node'}")
            if votes:
                first.sh(f"muster head add {name}")

    def dismantle(self) -> None:
        for host in self.hosts.values():
            host.close()
        self.holder.communicate()
        shutil.rmtree(self.top)

    def close(self) -> None:
        logs = {name: host.log() for name, host in self.hosts.items()}
        self.dismantle()
        for name, text in logs.items():
            print(f"--- {name}\n{text[-4000:]}")
        assert not any(DISASTER.search(text) for text in logs.values())
