"""A node finds its GPUs through stand-ins for their makers' libraries, and shares them out."""

import os
import re

import pytest

from cluster import BUILD, wait_for
from mpi import MPI_ON_LOOPBACK

A100, V100 = "NVIDIA A100-SXM4-40GB", "NVIDIA Tesla V100-PCIE-16GB"


@pytest.fixture
def node(cluster):
    cluster.environment.update(LD_LIBRARY_PATH=str(BUILD / "lib/gpus"),
                               STAND_IN_GPUS=str(cluster.top / "gpus"))
    cluster.up("--heads", 1, "--nodes", 1, "--ncpus", 4).configure_node("n1", "gpu_interval = 1")
    return cluster


def plug_in(cluster, gres, *cards):
    (cluster.top / "gpus.new").write_text("".join(f"{card}\n" for card in cards))
    (cluster.top / "gpus.new").rename(cluster.top / "gpus")
    wait_for(lambda: cluster.run("sinfo", "-ho", "%G").strip() == gres, gres)


def seen(cluster, *options):
    said = cluster.run("srun", "-l", *options, "printenv", "CUDA_VISIBLE_DEVICES")
    return [line.partition(": ")[2] for line in sorted(said.splitlines())]


def test_gpus_that_come_late_are_found_with_their_types_and_slices(node):
    assert node.run("sinfo", "-ho", "%G") == "(null)\n"
    plug_in(node, "gpu:a100:2,gpu:v100:1,gpu:1g.5gb:2",
            f"0 1 0 {A100}", f"1 1 0 {V100}", f"2 1 0 {A100}", f"3 1 2 {A100}")
    assert seen(node, "--gres=gpu:a100:2") == ["0,2"]
    assert seen(node, "--gres=gpu:v100") == ["1"]
    assert seen(node, "--gres=gpu:1g.5gb:2") == ["MIG-3-1,MIG-3-2"]


def test_amds_are_found_too_and_a_managers_type_comes_first(node):
    plug_in(node, "gpu:mi250x:2", *(f"{minor} 0 0 AMD Instinct MI250X" for minor in (128, 129)))
    assert node.run("srun", "--gpus=2", "printenv", "ROCR_VISIBLE_DEVICES") == "0,1\n"
    node.qmgr("set node n1 resources_available.gpu_type = big")
    plug_in(node, "gpu:big:1", "128 0 0 AMD Instinct MI250X")


def test_a_gpu_that_falls_off_is_given_to_nobody_and_the_others_keep_their_jobs(node):
    cards = [f"{minor} 1 0 {A100}" for minor in range(3)]
    plug_in(node, "gpu:a100:3", *cards)
    first = node.submit_gated("-l", "select=1:ngpus=1")
    node.await_state(first, "R")
    node.await_state(node.submit_gated("-l", "select=1:ngpus=1"), "R")
    node.run("qdel", first)
    node.await_state(first, "F")
    plug_in(node, "gpu:a100:2", *cards[1:])
    assert seen(node, "--gpus=1") == ["1"]  # the second job's has become number 0
    assert re.search("now has 2 GPUs, and not 3", node.log("n1"))


@pytest.mark.parametrize("options, expected", [
    ("--gpus-per-task=2", ["0,1", "2,3"]), ("--gpus=4", ["0,1,2,3"] * 2),
    ("--gpus=4 --gpu-bind=map_gpu:3,1", ["3", "1"]), ("--gpus=2 --gpu-bind=single:2", ["0", "0"]),
    ("--gpus=4 --gpu-bind=mask_gpu:0x5*2", ["0,2"] * 2),
    ("--gpus-per-task=1 --gpu-bind=none", ["0,1"] * 2)])
def test_tasks_are_bound_to_gpus(cluster, options, expected):
    cluster.up("--heads", 1, "--nodes", 1, "--ncpus", 2, "--ngpus", 4)
    assert seen(cluster, "-n2", *options.split()) == expected


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs two CPUs")
def test_a_task_gets_the_gpu_beside_its_cpu(node):
    plug_in(node, "gpu:a100:2", f"0 2 0 {A100}", f"1 1 0 {A100}")
    assert seen(node, "-n2", "-c2", "--gpus=2", "--cpu-bind=map_cpu:0,1",
                "--gpu-bind=closest") == ["1", "0"]


@pytest.mark.parametrize("launcher", ["pbsdsh", "mpirun.openmpi", "mpirun.mpich"])
def test_a_rank_sees_its_own_nodes_gpus(cluster, launcher):
    cluster.up("--heads", 1, "--nodes", 2, "--ncpus", 2, "--ngpus", 2)
    cluster.await_state(cluster.submit_gated("-l", "select=1:ngpus=1:host=n2"), "R")
    job = cluster.submit(f"{launcher} printenv CUDA_VISIBLE_DEVICES", "-o", "out", "-V", "-l",
                         "select=1:ngpus=1:host=n1+1:ngpus=1:host=n2", **MPI_ON_LOOPBACK)
    cluster.await_state(job, "F")
    assert set(cluster.read("out").split()) == {"0", "1"}
