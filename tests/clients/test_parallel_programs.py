"""Containers, distributed training and a newer Open MPI, as conda-forge has them."""

import os
import shutil
from pathlib import Path

import pytest

from cluster import wait_for

PROGRAMS = Path(os.environ["MUSTER_CLIENTS"]).with_name("parallel") / "bin"


def test_torchrun_trains_across_two_nodes_through_a_failover(trio):
    shutil.copytree(Path(__file__).parent / "workflows", trio.work, dirs_exist_ok=True)
    trio.run("sh", "-c", f"PATH={PROGRAMS}:$PATH GLOO_SOCKET_IFNAME=lo sbatch train.sbatch")
    wait_for(lambda: (trio.work / "begun").exists() or not trio.run("qselect"), "the training")
    trio.kill(trio.leader())
    trio.open_gate()
    assert trio.await_state("1.muster", "F")["Exit_status"] == 0, trio.read("out")
    assert [trio.read(f"weight{rank}") for rank in range(4)] == ["2.000"] * 4


@pytest.mark.parametrize("launcher", ["", "srun"])
def test_a_container_is_confined_with_its_job(solo, launcher):
    image = solo.work / "image"
    for folder in "usr", "etc", "proc", "sys", "dev", "tmp":
        (image / folder).mkdir(parents=True)
    for link in "bin", "lib", "lib64":
        (image / link).symlink_to(f"usr/{link}")
    inside = "grep Cpus_allowed_list /proc/self/status; head -c 900M /dev/zero | tail | sleep 300"
    solo.run("sbatch", "--mem=300", "-o", "out", "--wrap", f"PATH={PROGRAMS}:$PATH {launcher} "
             f"apptainer -q exec --userns --no-home --pwd / -B /usr {image} sh -c '{inside}'")
    assert solo.await_state("1.muster", "F")["Exit_status"] == -27, solo.read("out")
    assert solo.read("out").partition("Cpus_allowed_list:")[2].split()[0].isdigit()


def test_open_mpi_5_spans_the_nodes_of_a_local_cluster(solo, ethernet):
    job = solo.submit(f"PATH={PROGRAMS}:$PATH mpirun printenv MUSTER_NODE", "-V", "-o", "out",
                      "-e", "err", "-l", "select=2:ncpus=2:mpiprocs=2", OMPI_ALLOW_RUN_AS_ROOT="1",
                      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    solo.await_state(job, "F")
    assert sorted(solo.read("out").split()) == ["n1", "n1", "n2", "n2"], solo.read("err")
