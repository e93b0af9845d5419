"""Real workflow tools, unmodified. Each loses the leader while its jobs run."""

import os
import shutil
from pathlib import Path

import pytest

from cluster import wait_for

WORKFLOWS = Path(__file__).parent / "workflows"
PYTHON = Path(os.environ["MUSTER_CLIENTS"], "bin/python")


@pytest.mark.parametrize("command", [
    [PYTHON, "with_dask.py", "PBSCluster"],
    [PYTHON, "with_dask.py", "SLURMCluster"],
    [PYTHON, "with_parsl.py", "PBSProProvider"],
    [PYTHON, "with_parsl.py", "SlurmProvider"],
    [PYTHON, "with_submitit.py"],
    [PYTHON, "with_ipyparallel.py"],
    ["sh", "-c", f"PATH=$PATH:{PYTHON.parent} Rscript with_batchtools.R"],
    ["snakemake", "--cluster", "qsub", "--cluster-cancel", "qdel", "--jobs", 4, "--quiet"],
], ids=["dask-pbs", "dask-slurm", "parsl-pbs", "parsl-slurm", "submitit", "ipyparallel",
        "batchtools", "snakemake"])
def test_the_workflow_does_not_notice_a_failover(trio, command):
    """Each sums the squares up to 8, in tasks that say that they have begun and await the gate."""
    shutil.copytree(WORKFLOWS, trio.work, dirs_exist_ok=True)
    with trio.start(*command) as client:
        wait_for(lambda: (trio.work / "begun").exists() or client.poll() is not None, "a task")
        submitted = len(trio.jobs())
        trio.kill(trio.leader())
        trio.open_gate()
        out, err = client.communicate()
    assert (client.returncode, trio.read("sum").strip()) == (0, "204"), out + err
    wait_for(lambda: not trio.run("qselect"), "its jobs to end")
    assert len(trio.jobs()) > submitted > 0
    assert max(job["run_count"] for job in trio.jobs("-t").values()) == 1
