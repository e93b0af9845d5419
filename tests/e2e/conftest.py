import ctypes
import os
import subprocess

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
