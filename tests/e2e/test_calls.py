"""Each call to a task gets its own answer, whatever happens to the leader meanwhile."""

import contextlib
import os
import signal

import pytest

import wire
from cluster import wait_for

USERS = {1: 61001, 2: 61002, 3: 61003}
ROUNDS = 4
SCRIPT = f"""for round in $(seq {ROUNDS}); do for step in 1 2 3; do
    (said=$(srun --overlap -n1 -N1 -w n4 sh -c "touch began$round.$0$step
        until [ -e gate$round ]; do sleep 0.02; done; echo $0; touch ended$round.$0$step; exit $0")
     echo "$? $said" >> "steps$0") &
done; wait; done"""


@pytest.mark.root
@pytest.mark.parametrize("agents", ["new", "old"])
def test_no_step_gets_anothers_output_or_status_through_failovers(cluster, agents, request):
    cluster.share_programs()
    cluster.up("--nodes", 4, "--ncpus", 4)
    if agents == "old":  # they hand a new leader the answers to the last one's calls
        cluster.kill("n4")
        request.getfixturevalue("old").up()
    (cluster.work / "script").write_text(SCRIPT)
    for number, uid in USERS.items():
        cluster.run("sbatch", "-N2", "-w", f"n{number},n4", "--mem=100", "--wrap",
                    f'sh -c "$(cat script)" {number}', uid=uid)

    def await_all(marks):
        wait_for(lambda: len(list(cluster.work.glob(f"{marks}.*"))) == 9, f"the steps' {marks}")

    # The new leader has the answers before the nodes that asked can ask again.
    pids = [cluster.pid(f"n{number}") for number in USERS]
    for round in range(1, ROUNDS + 1):
        await_all(f"began{round}")
        with contextlib.ExitStack() as thaws:
            for pid in pids:
                os.kill(pid, signal.SIGSTOP)
                thaws.callback(os.kill, pid, signal.SIGCONT)
            cluster.kill(cluster.leader())
            cluster.run("pbs_tmrsh", "n4", "true", PBS_JOBID="1")
            (cluster.work / f"gate{round}").touch()
            await_all(f"ended{round}")
            cluster.run("pbs_tmrsh", "n4", "true", PBS_JOBID="1")
        cluster.up()
    wait_for(lambda: not cluster.run("qselect"), "the jobs to end")
    for number in USERS:
        assert cluster.read(f"steps{number}") == f"{number} {number}\n" * 3 * ROUNDS


def test_a_node_cannot_answer_a_request_that_it_was_not_sent(solo):
    job = solo.submit_gated("-l", "host=n1")
    address = solo.head("head1")["address"]
    command = ["pbs_tmrsh", "n1", f"cd {solo.work}; touch began; until [ -e go ]; do sleep 0.05; "
               "done; echo mine; exit 3"]
    with solo.start(*command, PBS_JOBID=job) as caller:
        wait_for((solo.work / "began").exists, "the task")
        forged = b"".join(wire.task_answer(session, serial, "forged\n")
                          for session in range(12) for serial in range(200))
        assert wire.answer(wire.dial(address, solo.directory / "n2/host.pem"), forged + wire.PING)
        (solo.work / "go").touch()
        assert caller.communicate() == ("mine\n", "") and caller.returncode == 3


@pytest.mark.parametrize("caller", ["n3", "login"])
def test_a_node_takes_no_call_from_a_host_that_does_not_hold_the_job(cluster, caller):
    cluster.up("--heads", 1, "--nodes", 3)
    job = cluster.submit('srun -w n2 -N1 printenv SLURM_SRUN_COMM_HOST > first; sleep 300',
                         "-l", "select=1:host=n1+1:host=n2")
    address = wait_for(lambda: cluster.read("first"), "a step").strip() + ":7478"

    def touch(host, **how):
        call = wire.task_call(int(job.split(".")[0]), f"touch {cluster.work}/{host}", **how)
        assert wire.answer(wire.dial(address, cluster.directory / host / "host.pem"), call)

    touch(caller)
    touch(caller, secret=b"x" * 16)
    touch("n2")
    wait_for((cluster.work / "n2").exists, "the call of one that does")
    assert not (cluster.work / caller).exists()
