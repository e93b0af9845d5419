"""Many requests from one user: all are answered, and those who never read are cut off."""

import contextlib

import wire
from cluster import BUILD, wait_for


def test_a_pipeline_keeps_its_order_and_makes_each_job_once_through_a_failover(trio):
    leader = trio.leader()
    with trio.start(BUILD / "tests/load", "held", 6000, 1) as load:
        wait_for(lambda: trio.attempt("qstat", 500).returncode == 0, "the first jobs")
        trio.kill(leader)
        assert load.communicate() == ("1.muster 6000.muster\n", "")
    assert "total_jobs = 6000\n" in trio.run("qstat", "-Bf")
    assert trio.job("6000.muster")["Job_Name"] == "sample-5999"
    assert trio.refusal("qdel", *range(1, 3000), 9999, *range(3000, 6000)) == (
        "qdel: Unknown Job Id 9999.muster\n")
    assert trio.run("qselect") == "6000.muster\n"


def test_a_client_that_asks_and_never_reads_is_cut_off(solo):
    solo.run(BUILD / "tests/load", "held", 100, 1)
    with wire.dial_relay(solo.environment["MUSTER_SOCKET"]) as link:
        def is_cut_off():
            with contextlib.suppress(ConnectionError):
                link.sendall(10 * wire.LIST_JOBS)
                return False
            return True
        wait_for(is_cut_off, "the relay to close the connection")
    assert "sample-99" in solo.run("qstat", 100)


def test_large_scripts_that_come_at_once_take_turns_and_arrive_whole(solo):
    for number in range(6):
        (solo.work / f"{number}.sh").write_text(
            "#" * 2_000_000 + f"\necho {number} > $PBS_O_WORKDIR/{number}\n")
    solo.run("sh", "-c", "for script in *.sh; do qsub -W block=true $script & done; wait")
    assert [solo.read(str(number)) for number in range(6)] == [f"{n}\n" for n in range(6)]
