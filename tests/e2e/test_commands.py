"""The PBS commands print and exit as OpenPBS's do."""

import getpass
import json

USER = getpass.getuser()


def test_qstat_has_the_layouts_of_openpbs(solo):
    assert solo.run("qstat") == ""
    solo.submit("true", "-h", "-N", "a_rather_long_job_name", "-l", "select=2:ncpus=2:mem=1gb",
                "-l", "walltime=1:30:00")
    assert solo.run("qstat").splitlines() == [
        "Job id            Name             User              Time Use S Queue",
        "----------------  ---------------- ----------------  -------- - -----",
        f"1.muster          a_rather_long_j* {USER:16}         0 H workq           "]
    assert solo.run("qstat", "-a").splitlines()[:5] == [
        "",
        "muster: ",
        "                                                            Req'd  Req'd   Elap",
        "Job ID          Username Queue    Jobname    SessID NDS TSK Memory Time  S Time",
        "--------------- -------- -------- ---------- ------ --- --- ------ ----- - -----"]
    assert solo.run("qstat", "-u", USER).endswith(
        " workq    a_rather_*    --    2   4    2gb 01:30 H   -- \n")
    assert solo.run("qstat", "-u", "someone-else") == ""
    assert solo.run("qstat", "-Q").splitlines()[2] == (
        "workq                0     1 yes yes     0     0     1     0     0     0 Exec")
    assert solo.run("qstat", "-B").splitlines()[2] == (
        "muster               0     1     0     0     1     0     0     0 Active    ")
    assert solo.run("qstat", "workq@muster") == solo.run("qstat", "@muster") == solo.run("qstat")


def test_qstat_f_wraps_long_lines_unless_told_not_to(solo):
    job = solo.submit("true", "-h", "-v", "LONG=" + "x" * 200)
    full = solo.run("qstat", "-f", job)
    assert full.startswith("Job Id: 1.muster\n    Job_Name = STDIN\n") and full.endswith("\n\n")
    assert max(len(line.expandtabs()) for line in full.splitlines()) <= 80
    assert full.replace("\n\t", "") == solo.run("qstat", "-fw", job)


def test_users_text_stays_text(solo):
    job = solo.submit("true", "-h", "-N", 'a"\\\udcff', "-v", "EVIL=\n    job_state = F\033[2J")
    assert solo.job(job)["Job_Name"] == 'a"\\\\xff'
    assert solo.job(job)["Variable_List"]["EVIL"] == "\n    job_state = F\033[2J"
    full = solo.run("qstat", "-fw", job)
    assert full.count("\n    job_state") == 1 and "\033" not in full


def test_hold_release_and_delete(solo):
    solo.qmgr("set server scheduling = false")
    job = solo.submit("true")
    assert solo.job(job)["comment"] == "Not Running: Scheduling is turned off"
    solo.run("qhold", "1")
    assert (solo.job(job)["job_state"], solo.job(job)["Hold_Types"]) == ("H", "u")
    solo.run("qrls", job)
    assert solo.job(job)["job_state"] == "Q"
    solo.run("qdel", job)
    assert solo.job(job)["job_state"] == "F" and "Exit_status" not in solo.job(job)
    solo.run("qdel", "-x", job)
    assert solo.jobs() == {}


def test_failures_have_the_words_and_statuses_of_openpbs(solo):
    solo.await_state(solo.submit("true"), "F")
    (solo.work / "bad.sh").write_text("#PBS -N a b\n")
    (solo.work / "wide.sh").write_text("true\n", encoding="utf-16")
    (solo.work / "huge.sh").write_text("#" * (9 << 20))
    for command, status, message in [
        ("qstat 9", 153, "Unknown Job Id 9.muster"),
        ("qstat 1.other", 153, "Unknown Job Id 1.other"),
        ("qstat 1", 35, "1.muster Job has finished, use -x or -H to obtain historical"),
        ("qstat nowhere", 170, "Unknown queue"),
        ("qdel 9", 153, "Unknown Job Id 9.muster"),
        ("qdel 1", 35, "Job has finished 1.muster"),
        ("qhold x", 1, "illegally formed job identifier: x"),
        ("qrls -h z 1", 2, "illegal -h value"),
        ("pbsnodes n9", 1, "Unknown node"),
        ("qsub missing.sh", 1, "script file: cannot read missing.sh: No such file or directory"),
        ("qsub bad.sh", 2, "directive error on line 1"),
        ("qsub wide.sh", 1, "wide.sh is not a text file"),
        ("qsub huge.sh", 1, "script file: cannot read huge.sh: it is larger than the limit of 8mb"),
        ("qsub -l colour=red", 187, "Unknown resource: colour"),
        ("qsub -l select=1:mem=2xb", 166, 'Illegal attribute or resource value: mem: "2xb"'),
        ("qsub -l walltime=1h", 166, 'Illegal attribute or resource value: walltime: "1h"'),
        ("qsub -l select=3:ncpus=2", 188, "Job violates queue and/or server resource limits"),
        ("qsub -q nowhere", 170, "Unknown queue"),
        ("qsub -p 5000", 2, "illegal -p value"),
        ("qsub -j x", 2, "illegal -j value"),
        ("qsub -r maybe", 2, "illegal -r value"),
        ("qsub -J 5-1", 2, "illegal -J value"),
    ]:
        result = solo.attempt(*command.split())
        assert (command, result.returncode, result.stdout) == (command, status, "")
        assert result.stderr.startswith(f"{command.split()[0]}: {message}")
        assert result.stderr.count("\n") == 1
    assert solo.submit("true") == "2.muster"


def test_what_qsub_ignores_it_warns_of(solo):
    result = solo.attempt("qsub", "-h", "-c", "s", stdin="true\n#PBS -N late\n")
    assert result.stdout == "1.muster\n"
    assert "-c is ignored" in result.stderr and "line 2: #PBS lines after" in result.stderr


def test_pbsnodes_shows_sizes_and_use(cluster):
    cluster.up("--heads", 1, "--nodes", 1, "--ncpus", 2, "--mem", "1tb", "--sockets", 2)
    cluster.submit_gated("-l", "select=ncpus=2:mem=3gb")
    lines = cluster.run("pbsnodes", "-a").splitlines()
    assert lines[0] == "n1" and lines[-1] == ""
    assert {"     state = job-busy", "     jobs = 1.muster/0, 1.muster/1",
            "     resources_available.mem = 1tb", "     resources_available.sockets = 2",
            "     resources_assigned.mem = 3gb"} <= set(lines)


def test_what_qmgr_prints_it_can_read_back(solo):
    solo.run("qmgr", stdin="\ufeff# policy\r\nc q fast queue_type=e, \\\r\n priority=5; "
             "S Q fast enabled=t # open\r\n\r\nset server managers += a@*,b@login\r\n"
             "set node n1 comment = \"fan #2; it's loud, too\", state=offline\r\n")
    printed = solo.qmgr("print queue fast; print node n1")
    assert "set queue fast Priority = 5\n" in printed
    assert "set server managers += b@login\n" in solo.qmgr("p s")
    assert solo.qmgr("list queue fast enabled") == "Queue fast\n    enabled = True\n\n"

    solo.qmgr("delete queue fast; unset node n1 comment; set node n1 state = free")
    solo.run("qmgr", stdin=printed.replace("create node n1", ""))
    assert solo.qmgr("print queue fast; print node n1") == printed
    queues = json.loads(solo.run("qstat", "-Qf", "-F", "json"))["Queue"]
    assert queues["fast"]["Priority"] == 5


def test_qmgr_names_the_line_of_an_error_and_goes_on(solo):
    result = solo.attempt("qmgr", stdin="\nset queue nowhere enabled = t\ncreate queue made\n")
    assert result.returncode == 170
    assert result.stderr.splitlines() == [
        "qmgr obj=nowhere svr=default: Unknown queue: there is no queue nowhere (line 2)",
        "qmgr: Error (15018) returned from server"]
    assert solo.attempt("qsub", "-q", "made").stderr.startswith("qsub: Queue is not enabled")
    assert "default_queue" in solo.attempt("qmgr", "-c", "delete queue workq").stderr


def test_env_and_status_have_the_promised_shape(cluster):
    cluster.directory = cluster.top / ("it's a long way down " * 6)
    cluster.up("--heads", 1, "--nodes", 1)
    status = json.loads(cluster.run(
        "sh", "-c", 'eval "$(muster env --dir "$0")" && muster status --json', cluster.directory))
    assert status["leader"] == "head1" and status["term"] > 0
    assert {"name", "role", "reachable", "pid", "applied_index", "state_hash"} <= set(
        status["heads"][0])
    assert [(node["name"], node["state"], node["pid"] > 0) for node in status["nodes"]] == [
        ("n1", "free", True)]


def test_qmgr_asks_for_the_name_of_any_kind_of_object(cluster):
    for kind in ("queue", "node", "resource", "limitset"):
        assert f"name the {kind}" in cluster.refusal("qmgr", "-n", "-c", f"create {kind}")
