"""Arrays, dependencies, start times, and waiting for jobs."""

import time

from cluster import wait_for


def states(cluster, *options):
    rows = [line.split() for line in cluster.run("qstat", *options).splitlines()[2:]]
    return {row[0].removesuffix(".muster"): row[4] for row in rows}


def test_an_array_runs_each_index_once_with_a_file_of_its_own(solo):
    array = solo.submit("echo $PBS_JOBID $PBS_ARRAY_ID $PBS_ARRAY_INDEX; [ $PBS_ARRAYID != 5 ]",
                        "-N", "sweep", "-J", "1-6:2")
    assert array == "1[].muster"
    assert solo.await_state(array, "F")["Exit_status"] == 1
    for index in (1, 3, 5):
        assert solo.read(f"sweep.o1.{index}") == f"1[{index}].muster 1[].muster {index}\n"
        assert solo.job(f"1[{index}].muster")["Exit_status"] == (index == 5)
    assert "Unknown Job Id" in solo.refusal("qstat", "-x", "1[2]")


def test_torques_lists_and_the_index_in_a_path(solo):
    solo.await_state(solo.submit("echo $PBS_ARRAYID", "-t", "2,7-8", "-o", "x.^array_index^"), "F")
    assert {path.name: path.read_text() for path in solo.work.glob("x.*")} == {
        "x.2": "2\n", "x.7": "7\n", "x.8": "8\n"}


def test_an_array_keeps_to_its_throttle_and_loses_elements_one_by_one(trio):
    array = trio.submit("until [ -e gate ]; do sleep 0.05; done; echo $PBS_ARRAY_INDEX >> ran",
                        "-J", "1-8%2")
    plain = trio.submit("true", "-h")
    trio.await_state("1[2].muster", "R")
    assert states(trio) == {"1[]": "B", "2": "H"}
    assert states(trio, "-J") == {"1[]": "B"}
    trio.run("qdel", "1[1]", "1[4-6]", plain)
    trio.await_state("1[3].muster", "R")
    trio.kill(trio.leader())
    assert states(trio, "-t", "-J") == {f"1[{i}]": state for i, state in enumerate("XRRXXXQQ", 1)}
    trio.open_gate()
    assert trio.await_state(array, "F")["Exit_status"] == 2
    assert sorted(trio.read("ran").split()) == ["2", "3", "7", "8"]


def test_an_array_of_a_million_is_one_record(solo):
    before = solo.status()["heads"][0]["applied_index"]
    array = solo.submit("true", "-h", "-J", "1-1000000")
    assert solo.job(array)["array_state_count"].startswith("Queued:1000000 Running:0")
    assert solo.job("1[999999].muster")["job_state"] == "H"
    solo.run("qdel", "1[2-999999]")
    assert solo.job(array)["array_indices_remaining"] == "1,1000000"
    assert solo.status()["heads"][0]["applied_index"] < before + 10
    solo.run("qrls", array)
    solo.await_state(array, "F")
    assert solo.job("1[1000000].muster")["Exit_status"] == 0


def test_each_condition_waits_for_what_it_names(trio):
    first = trio.submit_gated(then="exit 3")
    later = {kind: trio.submit(f"echo {kind} >> ran", "-W", f"depend={kind}:{first}")
             for kind in ("after", "afterok", "afternotok", "afterany")}
    chained = trio.submit("echo chained >> ran", "-W", f"depend=afterok:{later['afterok']}")
    trio.await_state(later["after"], "F")
    assert trio.job(later["afterany"])["job_state"] == "H"
    assert f"afterany:{first}" in trio.run("muster", "why", later["afterany"])
    trio.kill(trio.leader())
    trio.open_gate()
    for job in (*later.values(), chained):
        trio.await_state(job, "F")
    assert sorted(trio.read("ran").split()) == ["after", "afterany", "afternotok"]
    assert f"afterok:{first} can never hold" in trio.job(later["afterok"])["comment"]
    assert "can never hold" in trio.job(chained)["comment"]


def test_a_job_may_depend_on_finished_jobs_and_on_arrays(solo):
    done = solo.submit("true")
    solo.await_state(done, "F")
    array = solo.submit("echo $PBS_ARRAY_INDEX >> ran", "-h", "-J", "1-3")
    last = solo.submit("echo last >> ran", "-W", f"depend=afterok:{done}:{array},afterany:2[2]")
    solo.run("qrls", array)
    assert solo.await_state(last, "F")["Exit_status"] == 0
    assert solo.read("ran").split()[3:] == ["last"]
    assert "no job 99 to depend on" in solo.refusal("qsub", "-W", "depend=afterok:99", "--", "true")
    assert "is not after," in solo.refusal("qsub", "-W", "depend=around:1", "--", "true")


def test_a_job_waits_for_its_start_time(solo):
    def stamp(seconds):
        return time.strftime("%Y%m%d%H%M.%S", time.gmtime(seconds))

    job = solo.submit("date +%s > began", "-a", stamp(time.time() + 86400))
    assert solo.job(job)["job_state"] == "W"
    due = int(time.time()) + 2
    solo.run("qalter", "-a", stamp(due), job)
    solo.await_state(job, "F")
    assert int(solo.read("began")) >= due
    assert "illegal -a value" in solo.refusal("qsub", "-a", "2599", "--", "true")


def test_a_blocking_qsub_exits_as_its_job_does_through_a_failover(trio):
    script = 'cd "$PBS_O_WORKDIR"; until [ -e gate ]; do sleep 0.05; done; exit 7'
    with trio.start("qsub", "-W", "block=true", "--", "/bin/sh", "-c", script) as qsub:
        trio.await_state(qsub.stdout.readline().strip(), "R")
        trio.kill(trio.leader())
        trio.open_gate()
        assert (qsub.wait(), qsub.stderr.read()) == (7, "")


def test_wait_counts_elements_and_says_which_job_failed(solo):
    array, bad = solo.submit("true", "-J", "1-5"), solo.submit("false")
    result = solo.attempt("muster", "wait", array, bad)
    assert result.returncode == 1
    assert f"[{'#' * 30}] 6/6 done" in result.stderr
    assert f"job {bad} did not succeed" in result.stderr and f"job {array}" not in result.stderr
    assert solo.attempt("muster", "wait", "-q", array).stderr == ""


def test_logs_follows_a_jobs_output_through_a_failover(trio):
    job = trio.submit("echo one; until [ -e gate ]; do sleep 0.05; done; echo two; echo oh >&2",
                      "-h")
    assert "is not running yet" in trio.refusal("muster", "logs", job)
    with trio.start("muster", "logs", "-f", job) as logs:
        trio.run("qrls", job)
        assert logs.stdout.readline() == "one\n"
        trio.kill(trio.leader())
        trio.open_gate()
        assert (logs.stdout.read(), logs.stderr.read(), logs.wait()) == ("two\n", "oh\n", 0)
    assert trio.run("muster", "logs", job) == "one\ntwo\n"


def test_mail_goes_out_once_for_each_event(trio):
    mailer = trio.top / "sendmail"
    mailer.write_text(f'#!/bin/sh\n{{ echo "$*"; cat; }} > {trio.top}/m.$$\n'
                      f"mv {trio.top}/m.$$ {trio.work}/mail.$$\n")
    mailer.chmod(0o755)
    trio.qmgr(f"set server mailer = {mailer}")

    def await_mail(count):
        wait_for(lambda: len(list(trio.work.glob("mail.*"))) >= count, f"{count} messages")
        return [path.read_text() for path in trio.work.glob("mail.*")]

    job = trio.submit_gated("-m", "abe", "-M", "a@example.org,b@example.org", then="exit 4")
    (begun,) = await_mail(1)
    assert "a@example.org b@example.org\n" in begun and f"Subject: PBS JOB {job}\n" in begun
    trio.kill(trio.leader())
    trio.submit("true", "-m", "n", "-o", "/nowhere/out")
    trio.submit("true", "-o", "/nowhere/out")
    trio.open_gate()
    mail = await_mail(3)
    assert [sum(words in text for text in mail) for words in (
        "Begun execution", "Exit_status=4", "cannot write /nowhere/out")] == [1, 1, 1]
    assert "illegal -M value" in trio.refusal("qsub", "-M", "-oQ/tmp", "--", "true")


def test_a_job_waits_for_those_that_name_it_with_before(solo):
    last = solo.submit("echo last >> ran", "-W", "depend=on:2")
    for name in "a", "b":
        assert solo.job(last)["job_state"] == "H"
        solo.await_state(solo.submit(f"echo {name} >> ran", "-W", f"depend=beforeok:{last}"), "F")
    solo.await_state(last, "F")
    assert solo.read("ran").split() == ["a", "b", "last"]
