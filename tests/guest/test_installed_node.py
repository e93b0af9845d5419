"""A node as it is installed, under systemd and cgroups."""

import os
import re
import stat
import subprocess
from pathlib import Path

from cluster import is_alive, wait_for

GATED = "until [ -e gate ]; do sleep 0.1; done"
GROW = "head -c {}M /dev/zero | tail -n 1"  # which holds all of its one line


def finished(site, job):
    return site.await_state(job, "F")


def test_limits_hold_while_the_agent_is_stopped(site):
    assert "confinement = cgroup" in site.node()
    job = site.start_job(f"""{GATED}; taskset -cp 0,1 $$; grep Cpus_allowed_list /proc/self/status
        {GROW.format(180)} > /dev/null; echo lived""")
    script = int(site.read("begun"))
    site.run("systemctl", "stop", "muster-node")
    site.open_gate()
    wait_for(lambda: not is_alive(script), "the kernel to end the job")
    site.run("systemctl", "start", "muster-node")
    assert finished(site, job)["Exit_status"] == -27
    assert re.search(r"Cpus_allowed_list:\t\d\n", site.read("out"))
    assert "lived" not in site.read("out")


def test_a_job_within_its_limit_runs_again_after_the_node_ran_out_of_memory(site):
    total_kb = int(Path("/proc/meminfo").read_text().split()[1])
    assert int(re.search(r"available.mem = (\d+)mb", site.node())[1]) < (total_kb >> 10) - 256
    job = site.start_job("""[ "$SLURM_RESTART_COUNT" ] && exit
        echo 1000 > /proc/self/oom_score_adj; touch ready; exec sleep 600""")
    wait_for((site.work / "ready").exists, "the job to be the kernel's first choice")
    Path("/proc/sysrq-trigger").write_text("f")
    ended = finished(site, job)
    assert (ended["Exit_status"], ended["run_count"]) == (0, 2)


def test_scratch_is_where_the_node_says_and_does_not_age(site):
    site.run("install", "-dm", "1777", "/scratch")
    site.reconfigure("scratch = /scratch")
    job = site.start_job(f"echo $TMPDIR > where; touch $TMPDIR/kept; {GATED}; ls $TMPDIR")
    kept = Path(wait_for(lambda: site.read("where").strip(), "its scratch"), "kept")
    wait_for(lambda: kept.exists()
             and site.attempt("flock", "-n", kept.parents[1], "true").returncode, "it to be held")
    Path("/scratch/stale").touch()
    site.run("systemd-tmpfiles", "--clean", "-", stdin="e /scratch - - - 0\n")
    assert kept.parents[2] == Path("/scratch") and not Path("/scratch/stale").exists()
    site.open_gate()
    finished(site, job)
    assert site.read("out") == "kept\n" and not os.listdir("/scratch")


def test_a_file_system_that_hangs_ends_the_job_and_takes_the_node_out_until_it_is_back(site):
    site.reconfigure("unkillable_timeout = 2")
    site.run("sh", "-c", "mount /dev/vdb /mnt && chmod 1777 /mnt")
    job = site.start_job(f"{GATED}; echo stuck", "-o", "/mnt/out")
    script = int(site.read("begun"))
    site.run("fsfreeze", "--freeze", "/mnt")
    try:
        site.open_gate()
        wait_for(lambda: "percpu_rwsem" in Path(f"/proc/{script}/wchan").read_text(), "it to hang")
        site.run("scancel", job)
        finished(site, job)
        assert f"process {script} of job {job} cannot be killed" in site.node()
        site.reconfigure("")
        wait_for(lambda: "state = offline" in site.node(), "the next agent to know it too")
    finally:
        site.run("fsfreeze", "--unfreeze", "/mnt")
    wait_for(lambda: "state = free" in site.node(), "the node to return")


def test_a_job_can_open_only_its_own_gpus_and_sees_them_from_0(site):
    for minor in range(3):
        os.mknod(f"/dev/nvidia{minor}", stat.S_IFCHR | 0o666, os.makedev(195, minor))
    os.mknod("/dev/nvidiactl", stat.S_IFCHR | 0o666, os.makedev(195, 255))
    site.run("sh", "-c", "chmod 666 /dev/nvidia*")
    Path("/run/stand-in-gpus").write_text("".join(f"{n} 3 0 NVIDIA H100 PCIe\n" for n in range(3)))
    site.reconfigure("")
    wait_for(lambda: "gpu_type = h100" in site.node(), "the GPUs")
    tries = """for device in /dev/nvidia*; do cat $device 2>&1 | grep -q 'not permitted' ||
        printf '%s ' ${device#/dev/nvidia}; done; echo "/$CUDA_VISIBLE_DEVICES/$SLURM_JOB_GPUS" """
    site.start_job(GATED, "--gpus=1", "--mem=50")

    def seen(*options):
        return site.run("srun", "--mem=50", *options, "sh", "-c", tries, uid=2001)

    assert seen("--gpus=2") == "1 2 ctl /0,1/1,2\n"
    assert seen() == "ctl //\n"


def ssh(user):
    return ["ssh", "-i", "/root/key", "-o", "StrictHostKeyChecking=no", "-o", "BatchMode=yes",
            f"{user}@n01"]


def test_ssh_is_for_those_with_a_job_and_ends_with_it(site):
    site.run("sh", "-c", """ssh-keygen -q -t ed25519 -N '' -f /root/key
        for home in /root /home/*
        do install -Dm 644 /root/key.pub $home/.ssh/authorized_keys; done""")
    assert "no job running on this node" in site.refusal(*ssh("ada"), "true")
    site.run(*ssh("root"), "true")
    job = site.start_job(GATED)
    assert "no job running on this node" in site.refusal(*ssh("bob"), "true")
    site.run("systemctl", "stop", "musterd", "muster-node")
    with subprocess.Popen([*ssh("ada"), "echo $PBS_JOBID $(cat /proc/self/cgroup); sleep 600"],
                          stdout=subprocess.PIPE, text=True) as session:
        assert session.stdout.readline().split() == [
            job, f"0::/system.slice/muster-jobs.service/job-{job}-1"]
        site.open_gate()
        wait_for(lambda: session.poll() is not None, "the session to end")
    site.run("systemctl", "start", "musterd", "muster-node")
    assert finished(site, job)["Exit_status"] == 0
