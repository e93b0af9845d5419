import ctypes
import os
import subprocess
from pathlib import Path

import pytest

from cluster import Cluster


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.fixture(scope="session", autouse=True)
def loopback_of_our_own():
    """So that no test that runs beside this one can take the port of a head that is down."""
    new_network = 0x40000000
    if os.geteuid() == 0 and ctypes.CDLL(None).unshare(new_network) == 0:
        subprocess.run(["/sbin/ip", "link", "set", "lo", "up"], check=True)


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
def trio(cluster):
    return cluster.up("--nodes", 2, "--ncpus", 4, "--mem", "8gb")
