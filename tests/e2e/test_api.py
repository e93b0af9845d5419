"""The REST API, its tokens and the metrics."""

import json
import re
import ssl
import urllib.error
import urllib.request

import pytest

from cluster import ROOT, wait_for
from web import OPENAPI, serving

ALICE, BOB = 61001, 61002
PROMTOOL = ROOT / "build/tools/promtool"
HELD = {"script": "true", "attributes": {"Hold_Types": "u"}}


@pytest.fixture
def web(solo):
    with serving(solo, SECRET="the server's") as served:
        yield served


def test_the_openapi_file_has_every_route_and_none_answers_without_a_token(web):
    routes = re.findall(r'\{"([A-Z]+)", +"(/\S*)",', (ROOT / "src/web/routes.c").read_text())
    assert sorted(routes) == sorted((method.upper(), path) for path, operations
                                    in OPENAPI["paths"].items() for method in operations)
    assert b'"openapi"' in web.fetch("GET", "/api/v1/openapi.json")[1]
    for method, path in routes:
        path = path.replace("{name}", "1")
        body = {"POST/jobs": HELD, "POST/jobs/1/signal": {"signal": 1}}.get(
            method + path, {"attributes": {"comment": "x"}} if method == "PATCH" else None)
        response = web.fetch(method, f"/api/v1{path}")[0]
        assert (response.status, response.getheader("WWW-Authenticate")) == (401, "Bearer")
        for token in (" ", "muster_" + 48 * "0", web.token + "0"):
            assert web.refusal(method, path, body, token=token)[0] == 401, (method, path, token)


def test_a_script_is_submitted_once_and_its_output_can_be_read(solo, web):
    script = "\ufeff#PBS -N greeting\r\n#PBS -l vmem=1gb\r\n#PBS -l walltime=60\r\necho hé\r\n"
    job = {"script": script, "directory": str(solo.work),
           "attributes": {"Resource_List.walltime": 90}}
    made = web.call("POST", "/jobs", job, Idempotency_Key="once")
    assert "vmem is ignored" in made["warnings"][0]
    assert web.call("POST", "/jobs", job, Idempotency_Key="once")["name"] == made["name"]
    solo.await_state(made["name"], "F")
    assert list(solo.jobs()) == [made["name"]]
    found = web.call("GET", "/jobs/1")
    assert found["attributes"]["Resource_List.walltime"] == 90
    assert found["text"]["Resource_List.walltime"] == "00:01:30"
    assert solo.read("greeting.o1").endswith("hé\n")
    assert web.call("GET", "/jobs/1/output").decode() == solo.read("greeting.o1")
    assert web.call("GET", "/jobs/1/output?offset=1000") == b""
    assert "exit status 0" in web.call("GET", "/jobs/1/why")["sentences"][-1]
    assert [each["jobs"] for each in web.call("GET", "/usage?by=queue")["usage"]] == [1]


def test_a_script_with_sbatch_lines_runs_as_under_sbatch(solo, web):
    script = ("#!/bin/sh\r\n#SBATCH -N 2 -n 3 -J script\r\n#SBATCH --qos=high -o %x.out\r\n"
              "echo $SLURM_JOB_NAME $SLURM_NTASKS $SLURM_SUBMIT_DIR; srun printenv SLURMD_NODENAME")
    made = web.call("POST", "/jobs", {"script": script, "directory": str(solo.work),
                                      "attributes": {"Job_Name": "form",
                                                     "Resource_List.walltime": 120}})
    assert "QOS high is ignored" in made["warnings"][0]
    assert solo.await_state(made["name"], "F")["Resource_List"]["walltime"] == "00:02:00"
    first, *nodes = solo.read("form.out").splitlines()
    assert first == f"form 3 {solo.work}" and sorted(nodes) == ["n1", "n1", "n2"]


def test_bad_requests_say_what_is_wrong_and_change_nothing(solo, web):
    for content, part in [({"script": " "}, "empty"), ({"script": 7}, "must be a string"),
                          ({"scrip": "true"}, "may have only"), ([1], "JSON object"),
                          ({"script": "#SBATCH -n 2\n"}, "#!/bin/sh"),
                          ({"script": "#!/bin/sh\n\n  #sbatch --tiem=5\n"}, "'--tiem=5'"),
                          ({"script": "#!/bin/sh\n#SBATCH -n 2", "attributes": {"Priority": 1}},
                           "Priority cannot be set beside"),
                          ({"script": "#PBS -v SECRET\nenv"}, "SECRET"),
                          ({"script": "#PBS -I"}, "terminal"),
                          ({**HELD, "directory": "here"}, "absolute"),
                          ({"script": "true", "attributes": {"Priority": {}}}, "Priority")]:
        status, document = web.attempt("POST", "/jobs", content)
        assert status == 400 and part in document["message"], document
    assert web.refusal("GET", "/jobs/9") == (404, "unknown_job")
    assert web.refusal("GET", "/jobs?limit=0") == (400, "bad_request")
    assert web.refusal("PUT", "/jobs") == (405, "bad_method")
    assert web.refusal("POST", "/jobs", HELD, Origin="http://elsewhere.example")[0] == 403
    assert web.refusal("POST", "/jobs", Content_Length=str(3 << 20)) == (413, "too_large")
    assert solo.jobs() == {}


def test_jobs_are_filtered_and_paged_on_the_heads(solo, web):
    for number in range(12):
        solo.submit("true", "-h", "-N", f"{'Even' if number % 2 == 0 else 'odd'}{number}")
    running = solo.submit_gated()
    names, cursor = [], ""
    while cursor is not None:
        page = web.call("GET", f"/jobs?search=even&limit=4&cursor={cursor}")
        names += [[job["attributes"]["Job_Name"] for job in page["jobs"]]]
        cursor = page["cursor"]
    assert names == [["Even0", "Even2", "Even4", "Even6"], ["Even8", "Even10"]]
    assert [job["name"] for job in web.call("GET", "/jobs?states=R")["jobs"]] == [running]
    web.call("POST", "/jobs/1/release")
    solo.await_state("1.muster", "F")
    web.call("DELETE", "/jobs/2")
    assert len(web.call("GET", "/jobs?states=F&history=true")["jobs"]) == 2


def test_the_schedule_shows_a_reservation_and_the_job_that_was_backfilled(solo, web):
    first = solo.submit_gated("-l", "select=3:ncpus=1:mem=1mb,walltime=600")
    wide = solo.submit("true", "-l", "select=4:ncpus=1:mem=1mb,walltime=600")
    short = solo.submit_gated("-l", "walltime=200")
    jobs = {job["name"]: job for node in web.call("GET", "/schedule")["nodes"]
            for job in node["jobs"]}
    assert {name: job["kind"] for name, job in jobs.items()} == {
        first: "running", wide: "reserved", short: "backfilled"}
    assert jobs[short]["end"] <= jobs[wide]["start"] == jobs[first]["end"]


@pytest.mark.root
def test_a_token_has_its_users_rights_until_it_expires_or_is_revoked(solo, web):
    solo.share_programs()
    alice, bob = (solo.run("muster", "token", uid=uid).strip() for uid in (ALICE, BOB))
    job = web.call("POST", "/jobs", HELD, token=alice)["name"]
    assert solo.job(job)["euser"] == str(ALICE)
    assert web.refusal("DELETE", f"/jobs/{job}", token=bob) == (403, "not_permitted")
    assert web.refusal("GET", f"/jobs/{job}/output", token=bob)[0] == 403
    assert "Variable_List" not in web.call("GET", f"/jobs/{job}", token=bob)["attributes"]

    offline = {"attributes": {"state": "offline"}}
    assert web.refusal("PATCH", "/nodes/n1", offline, token=bob)[0] == 403
    solo.qmgr(f"set server operators += {BOB}")
    web.call("PATCH", "/nodes/n1", offline, token=bob)
    solo.await_node("n1", "offline")

    name = web.call("GET", "/me", token=alice)["token"]
    assert name not in solo.run("muster", "token", "--list", uid=BOB)
    assert "no token" in solo.refusal("muster", "token", "--revoke", name, uid=BOB)
    web.call("GET", "/status", token=alice)
    solo.run("muster", "token", "--revoke", name, uid=ALICE)
    assert web.refusal("GET", "/status", token=alice) == (401, "bad_token")

    brief = solo.run("muster", "token", "--lifetime", "1s").strip()
    wait_for(lambda: web.refusal("GET", "/me", token=brief)[0] == 401, "the token to expire")
    for path in (solo.directory / "head1/state").glob("*.mdb"):
        assert bob.encode() not in path.read_bytes()


def test_the_newest_jobs_come_first_across_gaps_of_any_size(solo, web):
    for number in (1, 2, 5, 1000, 1001, 70000, 9000000):
        solo.qmgr(f"set server next_job_id = {number}")
        job = web.call("POST", "/jobs", HELD)["name"]
        if number in (2, 1000, 9000000):
            web.call("DELETE", f"/jobs/{job}")
    for history, numbers in (("true", [9000000, 70000, 1001, 1000, 5, 2, 1]),
                             ("false", [70000, 1001, 5, 1])):
        page, names = {"cursor": "<"}, []
        while page["cursor"]:
            page = web.call("GET", f"/jobs?history={history}&limit=3&cursor={page['cursor']}")
            names += [job["name"] for job in page["jobs"]]
        assert names == [f"{number}.muster" for number in numbers]
        assert web.call("GET", f"/totals/jobs?history={history}")["count"] == len(numbers)


def test_qmgr_warns_of_settings_that_would_surprise(solo):
    def warning(directive):
        result = solo.attempt("qmgr", "-c", directive)
        assert result.returncode == 0
        return result.stderr

    solo.await_state(solo.submit("true"), "F")
    assert warning("set server job_history_duration = 30d, resources_max.walltime = 2w") == ""
    assert "resources_max.walltime = 336:00:00" in solo.qmgr("list server")
    assert "until acl_group_enable is true" in warning("set queue workq acl_groups = staff")
    assert "counts as one name" in warning('set server operators = "ann bob"')
    assert "history loses 1 job" in warning("set server job_history_enable = false")
    solo.qmgr("set server resources_max.ngpus = 2")
    for directive in ("set server resources_max.ngpus", "set server resources_max.ngpus ="):
        solo.refusal("qmgr", "-c", directive)
    assert "resources_max.ngpus = 2" in solo.qmgr("list server")


def test_metrics_count_waits_passes_commits_and_budgets(solo, web):
    solo.qmgr("create account lab budget_core_hours = 2")
    solo.await_state(solo.submit("true"), "F")
    metrics = web.fetch("GET", "/metrics")[1].decode()
    solo.run(PROMTOOL, "check", "metrics", stdin=metrics)
    values = dict(line.rsplit(" ", 1) for line in metrics.splitlines() if line[0] != "#")
    assert values['muster_job_starts_total{head="head1"}'] == "1"
    assert 'budget_left_seconds{kind="account",name="lab",unit="core-hours"} 7200\n' in metrics
    for name in ("scheduler_passes", "scheduler_pass_seconds", "commits", "commit_seconds"):
        assert float(values[f'muster_{name}_total{{head="head1"}}']) > 0

    queries = [target["expr"].replace("$__rate_interval", "1m") for panel in json.loads(
        (ROOT / "conf/grafana.json").read_text())["panels"] for target in panel["targets"]]
    assert set(re.findall(r"muster_\w+", " ".join(queries))) <= set(re.findall(r"\w+", metrics))
    (solo.work / "rules.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": [
        {"record": f"panel{i}", "expr": query} for i, query in enumerate(queries)]}]}))
    solo.run(PROMTOOL, "check", "rules", "rules.yml")


def test_status_and_metrics_outlast_the_majority(trio):
    with serving(trio) as web:
        web.call("GET", "/status")
        metrics = web.fetch("GET", "/metrics")[1].decode()
        assert 'muster_nodes{state="free"} 2\n' in metrics and "muster_cpus 8\n" in metrics
        trio.run(PROMTOOL, "check", "metrics", stdin=metrics)
        trio.run(PROMTOOL, "check", "rules", ROOT / "conf/alerts.yml")
        assert set(re.findall(r"muster_\w+", (ROOT / "conf/alerts.yml").read_text())) <= set(
            re.findall(r"muster_\w+", metrics))
        assert web.fetch("GET", "/metrics", Host="rebound.example")[0].status == 401

        trio.kill(*trio.followers())
        wait_for(lambda: web.call("GET", "/status")["leader"] is None, "the leader to give up")
        assert b"muster_has_leader 0\n" in web.fetch("GET", "/metrics")[1]
        assert web.refusal("GET", "/status", token="muster_" + 48 * "0")[0] == 503


@pytest.mark.root
def test_any_address_but_loopback_needs_tls(solo):
    """The tests' network has only loopback, so all addresses are no more than that."""
    assert "--cert" in solo.refusal("muster", "web", "--listen", "0.0.0.0:0")
    solo.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-keyout", "key", "-out", "cert", "-subj", "/CN=web",
             "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.create_default_context(cafile=solo.work / "cert")
    with serving(solo, "--listen", "0.0.0.0:0", "--cert", "cert", "--key", "key") as web:
        request = urllib.request.Request(f"https://127.0.0.1:{web.address.split(':')[1]}/metrics")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                             urllib.request.HTTPSHandler(context=context))
        with pytest.raises(urllib.error.HTTPError, match="401"):
            opener.open(request)
        request.add_header("Authorization", f"Bearer {web.token}")
        assert b"muster_has_leader 1" in opener.open(request).read()
