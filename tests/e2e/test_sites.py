"""The three sites of conf/sites, used by real users in real groups."""

import json
import subprocess

import pytest

from cluster import ROOT, Cluster, wait_for

pytestmark = pytest.mark.root

GROUPS = {"physics": 61001, "biology": 61002, "genomics": 61003}
USERS = {"staff1": "physics", "staff2": "physics", "student": "biology", "student1": "biology",
         "visitor": "biology"}
UIDS = {name: 61101 + number for number, name in enumerate(USERS)}


class Site(Cluster):
    """Its daemons and commands see an /etc/passwd and an /etc/group of their own."""

    def __init__(self):
        super().__init__()
        self.share_programs()
        (self.top / "passwd").write_text("root:x:0:0::/root:/bin/sh\n" + "".join(
            f"{name}:x:{UIDS[name]}:{GROUPS[group]}::{self.work}:/bin/sh\n"
            for name, group in USERS.items()))
        (self.top / "group").write_text("root:x:0:\n" + "".join(
            f"{name}:x:{gid}:{'visitor' * (name == 'genomics')}\n" for name, gid in GROUPS.items()))
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", "mount --bind passwd /etc/passwd && "
             "mount --bind group /etc/group && echo && exec cat"],
            cwd=self.top, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.holder.stdout.readline()
        self.prefix = ["nsenter", "--mount", "-t", str(self.holder.pid), f"--wdns={self.work}"]

    def load(self, name):
        self.run("muster", "apply", "-", stdin=(ROOT / f"conf/sites/{name}.qmgr").read_text())

    def qsub(self, user, *options, command="until [ -e gate ]; do sleep 0.1; done"):
        return self.attempt("setpriv", "--reuid", user, "--regid", USERS[user], "--init-groups",
                            "qsub", *options, "--", "sh", "-c", command)

    def accepted(self, user, *options, **how):
        result = self.qsub(user, *options, **how)
        assert result.returncode == 0, result
        return result.stdout.strip()

    def refused(self, user, *options):
        result = self.qsub(user, *options)
        assert result.returncode != 0, result
        return result.stderr

    def await_comment(self, job, part):
        wait_for(lambda: part in self.job(job)["comment"], f"{job} to say: {part}")

    def nodes(self):
        return {node["name"]: node for node in self.status()["nodes"]}


@pytest.fixture
def site():
    made = Site()
    with made.holder:
        yield made
        made.close()


def test_the_universitys_queues_have_their_rules(site):
    site.up("--heads", 1, "--nodes", 4, "--ncpus", 16, "--mem", "64gb").load("university")
    site.qmgr("set node n2 queue = heavyiox; set node n3 queue = gpuqx, "
              "resources_available.ngpus = 1; set node n4 queue = highmemqx")

    def lands(user, *options):
        job = site.await_state(site.accepted(user, *options, command="true"), "F")
        return job["queue"], job["Resource_List"].get("walltime"), job["exec_host"][:2]

    assert lands("staff1") == ("mediumx", "48:00:00", "n1")
    assert lands("staff1", "-q", "long") == ("longx", "168:00:00", "n1")
    assert lands("staff1", "-q", "sleep") == ("sleepx", None, "n1")
    assert lands("staff1", "-q", "short") == ("shortx", "00:30:00", "n1")
    assert lands("staff1", "-q", "p72", "-l", "ncpus=8") == ("p72x", "72:00:00", "n1")
    assert lands("visitor", "-q", "heavyio") == ("heavyiox", None, "n2")
    assert lands("student", "-q", "gpuq", "-l", "ngpus=1") == ("gpuqx", "120:00:00", "n3")
    assert lands("student", "-q", "highmemq") == ("highmemqx", "120:00:00", "n4")
    for options, reason in [
            ("-q mediumx", "submit to medium"), ("-q workq", "until it is enabled"),
            ("-l walltime=49:00:00", "over mediumx's resources_max of 48:00:00"),
            ("-q long -l walltime=1441:00:00", "of 1440:00:00"), ("-q p72", "ncpus 1 is under"),
            ("-q gpuq", "ngpus 0 is under"), ("-q heavyio", "admit no group of student")]:
        assert reason in site.refused("student", *options.split())


def test_the_universitys_groups_share_one_allowance_and_idle_jobs_yield(site):
    site.up("--heads", 1, "--nodes", 1, "--ncpus", 80, "--mem", "64gb").load("university")
    site.await_state(site.accepted("staff1", "-l", "ncpus=40"), "R")
    over = site.accepted("staff2", "-q", "long", "-l", "ncpus=30")
    site.await_comment(over, "group physics's max_run_res.ncpus in limitset private is 64, with 40")
    idle = site.accepted("staff2", "-q", "idle", "-l", "ncpus=40")
    site.await_state(idle, "R")
    above_soft = site.accepted("student", "-l", "ncpus=12")
    site.await_comment(above_soft, "Insufficient")
    site.await_state(site.accepted("student1", "-q", "short", "-l", "ncpus=20"), "R")
    site.await_state(above_soft, "R")
    assert site.job(idle)["job_state"] == "S"
    site.await_state(site.accepted("staff1", "-l", "ncpus=20"), "R")
    assert site.job(above_soft)["job_state"] == "S"
    site.open_gate()
    for job in over, idle, above_soft:
        assert site.await_state(job, "F")["Exit_status"] == 0


def test_the_department_caps_each_of_the_users_on_its_list(site):
    site.up("--heads", 1, "--nodes", 3, "--ncpus", 16, "--mem", "64gb").load("department")
    assert "do not admit visitor" in site.refused("visitor")
    few = [site.accepted("staff1") for _ in range(5)]
    jobs = {f"max_run_res.{limit} in queue dept": site.accepted("staff2", "-l", request)
            for limit, request in [("ncpus", "select=17"), ("mem", "select=2:mem=33gb"),
                                   ("nodect", "nodes=3")]}
    site.qmgr("set server scheduler_iteration = 1, queued_jobs_threshold = [o:PBS_ALL=4]")
    site.await_state(few[3], "R")
    for limit, job in {"max_run in queue dept is 4": few[4], **jobs}.items():
        site.await_comment(job, limit)
    assert "queued_jobs_threshold on the server is 4, with 4 waiting" in site.refused("student1")


def test_the_cloud_orders_what_jobs_need_through_a_failover_and_returns_it(site):
    site.up("--nodes", 0).load("cloud")
    site.qmgr("set queue OF provision_max_nodes = 3; set server scheduling = false")
    assert "the most on one node is 16" in site.refused("staff1", "-q", "OR16", "-l", "ncpus=17")
    fast = [site.accepted("staff1", "-q", "OF", "-l", "ncpus=8") for _ in range(4)]
    gpus = site.accepted("staff1", "-q", "G4OF", "-l", "ngpus=4")
    regular = site.accepted("staff2", "-q", "OR16", "-l", "select=2:ncpus=16")
    site.qmgr("set server scheduling = true")
    site.await_event("is ordered for queue")
    site.kill(site.leader())
    for job in *fast[:3], gpus, regular:
        site.await_state(job, "R")
    assert sorted(name.split("-")[0] for name in site.nodes()) == "G4OF OF OF OF OR16 OR16".split()
    assert len(list(site.directory.glob("*-lease*"))) == 6
    events = [event["text"].split()[1:3]
              for event in json.loads(site.run("muster", "events", "--json"))
              if event["text"].startswith("OR16-")]
    assert events == [["is", "ordered"], ["has", "joined"]] * 2

    site.open_gate()
    assert site.await_state(fast[3], "F")["charged_core_seconds"] == 3600
    site.qmgr("set server provision_idle_time = 1")
    wait_for(lambda: not site.nodes(), "all nodes to be returned")
    assert not list(site.directory.glob("*-lease*"))


def test_a_reclaimed_nodes_job_runs_again_and_a_failing_provider_is_named(site):
    site.up("--heads", 1, "--nodes", 0)
    assert "provision_command" in site.attempt("muster", "queue", "add", "SF2").stderr
    job = site.accepted("staff1", "-q", "SF2")
    site.await_comment(job, "has no provision_command")
    site.qmgr('set server provision_command = "muster provide"')
    site.await_state(job, "R")
    site.kill("SF2-lease1")
    site.await_comment(job, "(SF2-lease2:")
    assert "node SF2-lease1 was reclaimed" in site.job(job)["comment"]
    site.qmgr('set queue SF2 provision_command = '
              '"[ $1 = down ] || ! echo no quota && muster provide"')
    site.qmgr("delete node SF2-lease2")
    site.await_comment(job, "the last one failed: no quota")
    wait_for(lambda: not site.nodes(), "all nodes to be returned")
