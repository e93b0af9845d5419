"""qsub -W stagein and stageout."""

import pytest


@pytest.fixture
def stage(solo):
    """Runs a job in its own directory `near`, and returns its record."""
    for name in "near", "far":
        (solo.work / name).mkdir()
    (solo.work / "far/in1").write_text("one\n")

    def run(command, *lists, options=()):
        folder = f"{solo.work}/"
        specs = ",".join(lists).replace("near/", f"{folder}near/").replace(":", f":{folder}")
        job = solo.submit(f"cd near; {command}", "-e", "err", "-W", specs, *options)
        return solo.await_state(job, "F")
    return run


def names_in(solo, folder):
    return sorted(path.name for path in (solo.work / folder).iterdir())


def test_files_come_before_the_job_and_leave_after_it(solo, stage):
    (solo.work / "near/mine").touch()
    job = stage("cp in1 a.out; cp in1 b.out; exit 3", "stagein=near/@localhost:far/in*",
                "stageout=near/*.out@n1:far")
    assert job["Exit_status"] == 3
    assert (names_in(solo, "far"), names_in(solo, "near")) == (["a.out", "b.out", "in1"], ["mine"])


def test_a_job_whose_input_is_missing_does_not_run(solo, stage):
    assert stage("touch ran", "stagein=near/x@localhost:far/none")["Exit_status"] == 1
    assert "unable to copy" in solo.read("err") and names_in(solo, "near") == []


@pytest.mark.parametrize("files", ["near/a@localhost:none/a", "near/a@localhost:near/a",
                                   "near/?@localhost:far/in1"])
def test_no_file_is_lost_that_has_no_copy(solo, stage, files):
    stage("touch a b", f"stageout={files}")
    assert names_in(solo, "near") == ["a", "b"] and solo.read("far/in1") == "one\n"


def test_a_job_that_runs_out_of_time_is_staged_out_and_keeps_its_files(solo, stage):
    job = stage("touch part; sleep 100", "stageout=near/part@localhost:far/part",
                options=["-l", "walltime=1"])
    assert job["Exit_status"] == -29
    assert "part" in names_in(solo, "far") and names_in(solo, "near") == ["part"]


def test_each_element_stages_its_own_files(solo, stage):
    (solo.work / "far/in2").write_text("two\n")
    stage("cat $PBS_ARRAY_INDEX >> ../read",
          "stagein=near/^array_index^@localhost:far/in^array_index^", options=["-J", "1-2"])
    assert sorted(solo.read("read").split()) == ["one", "two"]


def test_a_list_that_names_no_host_is_refused(solo):
    for files in "a:b", "a@-oProxyCommand=x:b", "a@host:b,c":
        assert "LOCAL@HOST:REMOTE" in solo.refusal("qsub", "-W", f"stagein={files}", "--", "true")
