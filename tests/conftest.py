import ctypes
import os
import subprocess
from pathlib import Path

import pytest

from cluster import LAST_RELEASE, Cluster


def ip(words):
    subprocess.run(["/sbin/ip", *words.split()], check=True)


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture(scope="session", autouse=True)
def own_network():
    """So that no test that runs beside this one can take the port of a head that is down."""
    new_network = 0x40000000
    granted = os.geteuid() == 0 and ctypes.CDLL(None).unshare(new_network) == 0
    if granted:
        ip("link set lo up")
    return granted


@pytest.fixture(scope="session", autouse=True)
def no_personal_profile():
    """Scripts start in a login shell. What root's profile does must not reach the tests, and what
    they kill must not be in the middle of it."""
    new_mounts = 0x20000
    if os.geteuid() == 0 and ctypes.CDLL(None).unshare(new_mounts) == 0:
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        for name in (".bash_profile", ".bash_login", ".profile"):
            if (profile := Path("~root", name).expanduser()).exists():
                subprocess.run(["mount", "--bind", "/dev/null", profile], check=True)


@pytest.fixture
def cluster():
    """Not started yet."""
    made = Cluster()
    yield made
    made.close()


@pytest.fixture
def solo(cluster):
    return cluster.up("--heads", 1, "--nodes", 2, "--ncpus", 2, "--mem", "4gb")


@pytest.fixture
def ethernet(own_network):
    """Open MPI 5 cannot do with loopback alone."""
    if not own_network:
        yield
        return
    ip("link add near up type veth peer name far")
    ip("link set far up")
    ip("address add 192.0.2.1/24 dev near")
    yield
    ip("link delete near")


@pytest.fixture
def two_hosts(solo, own_network, ethernet):
    """With root, each node has a host name of its own."""
    for node in ("n1", "n2") if own_network else ():
        solo.kill(node)
        solo.run("unshare", "--uts", "sh", "-c", f'hostname {node} && muster up --dir "$0"',
                 solo.directory)
    return solo


@pytest.fixture
def trio(cluster):
    return cluster.up("--nodes", 2, "--ncpus", 4, "--mem", "8gb")


@pytest.fixture
def old(cluster):
    """The cluster through the programs of the last release."""
    if not LAST_RELEASE.exists():
        pytest.skip("the history lacks the last release")
    return cluster.with_programs(LAST_RELEASE / "build/bin")


@pytest.fixture
def page(solo):
    """The console, nine hours ahead of UTC. The guest lacks what these two import."""
    from browser import chromium
    from web import serving

    with serving(solo) as web, chromium(zone="Asia/Tokyo") as browser:
        browser.open(web)
        yield browser
        assert browser.complaints() == []
