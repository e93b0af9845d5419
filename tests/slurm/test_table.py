"""muster answers as Slurm did."""

import pytest

from cluster import Cluster
from table import HERE, all_cases, answer, changed_lines, needs_accounts, sections
from twins import start_muster_twin

CASES = all_cases()
ANSWERS = sections(HERE / "answers.txt")
DIFFERENCES = sections(HERE / "differences.txt")


@pytest.fixture(scope="module")
def twin_for():
    twins = {}

    def start(name):
        with_accounts = needs_accounts(name)
        if with_accounts not in twins:
            start_muster_twin(twins.setdefault(with_accounts, Cluster()), with_accounts)
        return twins[with_accounts]
    try:
        yield start
    finally:
        for cluster in twins.values():
            cluster.close()


@pytest.mark.root
@pytest.mark.parametrize("name", CASES)
def test_muster_answers_as_slurm_did(twin_for, name):
    marked = [line for line in DIFFERENCES.get(name, "").splitlines() if line[:1] in ("+", "-")]
    assert changed_lines(ANSWERS[name], answer(twin_for(name), name, CASES[name])) == marked


def test_each_difference_is_of_a_case_and_has_a_reason():
    for name, text in DIFFERENCES.items():
        assert name in CASES and text[0].isalpha(), name
