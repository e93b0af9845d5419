"""Another scheduler's settings become a policy, which a local cluster and a replay can try."""

import json
import re
import shutil
from pathlib import Path

import pytest

SITES = Path(__file__).with_name("sites")
SLURM = ["slurm", "slurm/slurm.conf", "--accounts", "slurm/accounts.cfg", "--qos", "slurm/qos.txt"]
PBS = ["pbs", "pbs/server.txt", "--nodes", "pbs/nodes.txt", "--sched-config", "pbs/sched_config"]


@pytest.fixture
def site(cluster):
    shutil.copytree(SITES, cluster.work, dirs_exist_ok=True)
    return cluster


def imported(site, *words):
    """Returns the settings that are not carried."""
    result = site.attempt("muster", "import", *words)
    assert result.returncode == 0, result
    (site.work / "site.qmgr").write_text(result.stdout)
    total, *fates = map(int, re.findall(r"\d+", result.stderr.splitlines()[0]))
    assert total == sum(fates)
    return re.findall(r"^#   \S+:\d+: (.*)", result.stdout, re.MULTILINE)


def from_text(site, text):
    (site.work / "slurm.conf").write_text("SelectType=select/cons_tres\n" + text)
    return imported(site, "slurm", "slurm.conf")


def assert_policy_has(site, lines):
    policy = site.qmgr("print server").splitlines()
    assert [line for line in lines.splitlines() if f"set {line}" not in policy] == []


def test_a_slurm_site_is_applied_before_its_nodes_join_and_then_again(site):
    assert imported(site, *SLURM, "--node-config", "node.conf") == [
        "OverTimeLimit=5", "FrobnicateNodes=yes", "Prolog=/etc/slurm/prolog.sh",
        "ConstrainRAMSpace=no", "GrpWall=1000", "Partition=gpu", "MaxJobs=1"]
    assert "hunter2" not in site.read("site.qmgr")
    assert site.read("node.conf") == ("[node]\nprologue = /etc/slurm/prolog.sh\n"
                                      "health_check = /usr/sbin/nhc\nhealth_interval = 300\n")
    site.up("--heads", 1, "--nodes", 0).run("muster", "apply", "site.qmgr")
    assert site.run("muster", "apply", "site.qmgr") == "The policy is like that already.\n"
    assert_policy_has(site, """\
server backfill_depth = 40
server max_switch_wait = 00:10:00
server node_order = spread
server fairshare_half_life = 336:00:00
server priority_weight_age = 0
server charge_combination = max
server require_account = True
server resources_available.ansys = 4
server default_chunk.pmem = 2000mb
server operators = ann
queue batch nodes = "c[01-04],bigmem"
queue batch acl_accounts = -guests
queue batch resources_max.walltime = 48:00:00
queue batch kill_delay = 45
queue gpu Priority = 1
queue gpu charge_weight.mem = 0.25
queue whole started = False
node fat1 resources_available.mem = 500000mb
node fat1 resources_available.fpga = 2
node fat1 Priority = -2
node fat1 switch = spine/leaf2
node g1 resources_available.gpu_type = "a100:2,v100:1"
node g2 resources_available.gpu_type = h100:2
qos normal preempt_mode = requeue
qos short preempt_mode = cancel
qos short max_run_res.ngpus = "[u:PBS_GENERIC=1]"
account science max_run_res.ncpus = "[o:PBS_ALL=64]"
association science:ann max_run = "[u:PBS_GENERIC=5]"
user ann default_account = science""")
    assert "workq" not in site.run("qstat", "-Q")
    assert "comment = bad DIMM; ticket #7" in site.run("pbsnodes", "c04")


def test_an_admin_tries_the_scripts_of_users_whom_the_laptop_does_not_know(site):
    imported(site, *SLURM)
    site.up("--heads", 1, "--like", "site.qmgr")

    def trial(user, *options):
        return site.attempt("sbatch", "--test-only", f"--uid={user}", *options, "--wrap=id").stderr

    assert "using 3 processors on nodes c03 in partition batch" in trial("ann", "--mem=12000")
    assert "Invalid account" in trial("eve")
    assert "no mining here" in trial("ann", "-Jminer")
    assert "admit no group of ann" in trial("ann", "-pgpu")
    assert "only for --test-only" in site.refusal("sbatch", "--uid=ann", "--wrap=id")


def test_many_nodes_are_simulated(site):
    from_text(site, "NodeName=r[1-4]n[01-25] CPUs=64 RealMemory=256000\n"
                    "PartitionName=all Nodes=ALL Default=YES\n")
    for _ in "first", "again":
        site.up("--heads", 1, "--like", "site.qmgr")
        assert site.run("sinfo", "-ho%D %t %c") == "100 idle 64\n"
        assert "using 6400 processors" in site.attempt(
            "sbatch", "--test-only", "-N100", "--exclusive", "--wrap=id").stderr
        site.down()


def test_a_replay_of_sacct_sets_the_waits_beside_the_real_ones(site):
    imported(site, *SLURM)
    result = json.loads(site.run("muster", "simulate", "slurm/jobs.sacct", "--config", "site.qmgr",
                                 "--json"))
    assert (result["jobs"], result["skipped"]) == (3, 1)
    # The second waits for the first, since the account may hold only 64 CPUs.
    assert [(row["partition"], row["real"]["max"], row["muster"]["max"])
            for row in result["waits"]] == [(None, 3060, 3000), ("batch", 3060, 3000),
                                            ("gpu", 10, 0)]


def test_a_pbs_site(site):
    assert imported(site, *PBS) == [
        "max_queued_res.ncpus=[u:PBS_GENERIC=999]", "job_sort_formula=ncpus*2", "frobnicate=True",
        "hook=check_project", "backfill_prime=true",
        "server_dyn_res=matlab !/usr/local/bin/free-licences"]
    site.up("--heads", 1, "--like", "site.qmgr")
    assert_policy_has(site, """\
resource scratch flag = nh
queue short max_run = "[u:PBS_GENERIC=4]"
queue short max_run_res.ncpus = "[o:PBS_ALL=24]"
queue long preempt = requeue
server job_order = fairshare
server node_order = spread
server fairshare_half_life = 48:00:00
node n1 switch = r1
node n2 resources_available.ncpus = 16
node n2 resources_available.ngpus = 2
node n2 queue = long""")
    job = site.submit("true", "-l", "walltime=0:30:00,select=1:scratch=1gb")
    assert site.await_state(job, "F")["queue"] == "short"


@pytest.mark.parametrize("text, expected", [
    ("SelectType=select/linear", "tasks_default.exclusive = true"),
    ("SelectTypeParameters=CR_Core", "default_chunk.mem = 0"),
    ("SelectTypeParameters=CR_Core_Memory", "tasks_default.all_mem = true"),
    ("SchedulerType=sched/builtin", "backfill_depth = 0"),
    ("PriorityWeightAge=5", "job_order = multifactor"),
    ("NodeName=a Boards=2 SocketsPerBoard=2 CoresPerSocket=4 CoreSpecCount=1", "ncpus = 15"),
    ("PreemptType=preempt/partition_prio PreemptMode=suspend,gang\n"
     "PartitionName=a Nodes=ALL\nPartitionName=b Nodes=ALL Priority=9", "preempt = suspend"),
])
def test_what_a_setting_comes_to(site, text, expected):
    assert from_text(site, text) == []
    assert expected in site.read("site.qmgr")


def test_limits_that_slurm_did_not_enforce_are_left_out(site):
    conf = site.work / "slurm/slurm.conf"
    conf.write_text(conf.read_text().replace("associations,limits,qos", "associations"))
    imported(site, *SLURM)
    assert "max_run" not in site.read("site.qmgr")


def test_a_filter_that_would_refuse_every_job_is_switched_off(site):
    (site.work / "job_submit.lua").write_text('local log = io.open("/tmp/log", "a")\n')
    assert from_text(site, "JobSubmitPlugins=lua") == ["JobSubmitPlugins=lua"]
    assert "enabled = false" in site.read("site.qmgr").partition("create filter")[2]


def test_no_value_becomes_a_directive(site):
    assert from_text(site, 'NodeName=a Reason="x; delete queue workq" Feature="b\'c\\\\"\n'
                           'PartitionName="p;q" Nodes=a\nOverTimeLimit=1\\\\\nNodeName=z\n'
                     )[-1] == "OverTimeLimit=1\\."
    site.up("--heads", 1, "--nodes", 0).run("muster", "apply", "site.qmgr")
    assert "comment = x; delete queue workq" in site.run("pbsnodes", "a")


@pytest.mark.parametrize("text, message", [
    ("", "has no settings"),
    ("A=1\n\nNodeName=a REPLACE", 'line 3: "REPLACE" is not KEY=VALUE'),
    ("Include slurm.conf", "does a file include itself?"),
    ("Include missing.conf", "slurm.conf, line 1: cannot"),
    ("Include /dev/zero", "no regular file"),
])
def test_a_bad_file_is_refused_with_its_line(site, text, message):
    (site.work / "slurm.conf").write_text(text)
    assert message in site.refusal("muster", "import", "slurm", "slurm.conf")
