import os

import pytest

from cluster import Cluster


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        pytest.skip("needs root")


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
