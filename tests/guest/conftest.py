"""A head and a node, set up from the packages by the lines of docs/deploying.md. Both are on this
guest, so the head has folders of its own in place of the usual ones."""

import re
import subprocess
from pathlib import Path

import pytest

from cluster import ROOT, Shell, wait_for

SECTIONS = ["The first head", "Nodes and login hosts", "Logins to nodes"]
HEAD_FOLDERS = {"/srv/head1/etc": "/etc/muster", "/srv/head1/lib": "/var/lib/muster",
                "/srv/head1/run": "/run/muster"}
AS_HEAD = ["unshare", "--mount", "--uts", "sh", "-c", "hostname head1 && " + "".join(
    f"mount --bind {own} {usual} && " for own, usual in HEAD_FOLDERS.items()) + 'exec "$@"', "-"]


@pytest.fixture(scope="session", autouse=True)
def own_network():
    """The guest is all ours."""


@pytest.fixture(scope="session", autouse=True)
def no_personal_profile():
    """The same."""


def documented_lines():
    for section in re.split(r"^#+ ", (ROOT / "docs/deploying.md").read_text(), flags=re.M):
        if section.partition("\n")[0] in SECTIONS:
            yield from re.findall(r"^(head1|n01)# (?!useradd|for host)(.*)", section, re.M)


def make_room_for_the_head():
    for folder in (*HEAD_FOLDERS, *HEAD_FOLDERS.values(), "/etc/systemd/system/musterd.service.d"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    Path("/etc/systemd/system/musterd.service.d/apart.conf").write_text(
        "[Service]\nStateDirectory=\nRuntimeDirectory=\n" + "".join(
            f"BindPaths={own}:{usual}\n" for own, usual in HEAD_FOLDERS.items()))
    Path("/etc/hosts").write_text("127.0.0.1 localhost\n192.0.2.1 head1 n01\n")
    subprocess.run("ip address add 192.0.2.1 dev lo && chown muster /srv/head1/[lr]* &&"
                   "useradd -m -u 2001 ada && useradd -m -u 2002 bob && systemctl daemon-reload",
                   shell=True, check=True)


class Site(Shell):
    def __init__(self):
        super().__init__()
        self.bin = Path("/usr/bin")

    def reconfigure(self, settings):
        Path("/etc/muster/muster.conf").write_text(f"{self.joined}\n[node]\n{settings}\n")
        self.run("systemctl", "restart", "muster-node")
        agent = int(self.run("systemctl", "show", "-P", "MainPID", "muster-node"))
        wait_for(lambda: self.status()["nodes"][0]["pid"] == agent, "the new agent")

    def node(self):
        return self.run("pbsnodes", "n01")

    def start_job(self, script, *options):
        """As ada. It returns once the script runs."""
        (self.work / "begun").unlink(missing_ok=True)
        job = self.run("sbatch", "--parsable", "-o", "out", "--mem=100", *options, uid=2001,
                       stdin=f"#!/bin/bash\necho $$ > begun\n{script}\n").strip()
        wait_for(lambda: self.read("begun"), "the job to begin")
        return f"{job}.muster"


@pytest.fixture(scope="session")
def installed():
    site = Site()
    make_room_for_the_head()
    site.run("sh", "-c", f"cp {ROOT}/gpus/* /usr/lib && ldconfig")
    for host, line in documented_lines():
        site.run(*AS_HEAD * (host == "head1"), "sh", "-c", line)
    site.environment["MUSTER_SOCKET"] = "/srv/head1/run/socket"
    site.joined = Path("/etc/muster/muster.conf").read_text().partition("[node]")[0]
    wait_for(lambda: "n01" in site.attempt("pbsnodes", "-a").stdout, "the node to join")
    return site


@pytest.fixture
def site(installed):
    yield installed
    print(installed.run("journalctl", "-u", "muster-node", "-u", "musterd", "-u", "ssh", "-n", 25))
    installed.run("scancel", "-u", "ada")
    wait_for(lambda: not installed.run("squeue", "-h"), "the jobs to end")
    for name in "gate", "out":
        (installed.work / name).unlink(missing_ok=True)
