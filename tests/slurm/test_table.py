"""muster answers as Slurm did."""

import pytest

from table import HERE, answer, sections


@pytest.mark.root
@pytest.mark.parametrize("name", [name for name in sections(HERE / "cases.sh") if name])
def test_muster_answers_as_slurm_did(cluster, name):
    cluster.share_programs()
    cluster.up("--heads", 1, "--nodes", 2, "--ncpus", 4, "--mem", "8gb")
    # A job id of one digit could not be told from the other numbers in an answer.
    cluster.run("sh", "-c", "for i in $(seq 20); do qdel $(qsub -h -- true); done")
    assert answer(cluster, name) == sections(HERE / "answers.txt")[name]
