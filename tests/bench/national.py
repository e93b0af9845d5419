"""The site of conf/sites/national.qmgr, with 20,000 users in 2,000 projects of 50 institutes."""

import datetime
import shutil
import subprocess

import rigs
from cluster import BUILD, ROOT, Cluster
from figures import Figures
from rigs import bash, memory_bytes, seconds

FIRST_UID, USERS = 20000, 20000
JOBS = 10**7


def load(cluster: Cluster) -> None:
    (cluster.work / "projects.csv").write_text("".join(
        f"institute{project % 50},project{project},{(1 + project % 7) * 10**6},"
        + " ".join(str(FIRST_UID + 10 * project + member) for member in range(10)) + "\n"
        for project in range(USERS // 10)))
    cluster.run("muster", "apply", ROOT / "conf/sites/national.qmgr")
    bash(cluster, f"{ROOT}/conf/sites/national-projects projects.csv | muster apply -")
    cluster.qmgr('create account staff members = "root,nobody"')


def measure_reports(figures: Figures, size: str, cluster: Cluster, rounds: int) -> None:
    def ago(days: int) -> datetime.date:
        return datetime.date.today() - datetime.timedelta(days)

    month = f"-S {ago(200)} -E {ago(170)}"
    for turn in range(rounds):
        figures.add("a user's month in sacct", "s", size, seconds(
            cluster, f"sacct -nX -u {FIRST_UID + turn} {month} > month"))
        figures.add("lines in that", "", size, len(cluster.read("month").splitlines()))
        for report in ("cluster AccountUtilizationByUser", "user Top"):
            figures.add("a year's report", "s", f"{size}, {report}", seconds(
                cluster, f"sreport {report} start={ago(365)} end={ago(0)} > /dev/null"))
    figures.add("head's memory, with records", "MB", size,
                memory_bytes(cluster.pid(cluster.leader()), "RssAnon") / 1e6)


def run_records(figures: Figures, rounds: int) -> None:
    for size, jobs in (("100 thousand", JOBS // 100), ("10 million", JOBS)):
        with rigs.muster("--heads", 1, "--nodes", 1, "--ncpus", 2048, "--mem", "8tb",
                         as_nobody=False) as cluster:
            load(cluster)
            cluster.qmgr("set server job_history_enable = false, request_id_duration = 60, "
                         "job_order = fifo")  # or making the year would take an hour
            for _ in range(40):  # so that all of that is in a checkpoint
                cluster.qmgr("set server checkpoint_entries = 16")
            cluster.down()
            records = next(cluster.directory.glob("**/records.mdb"))
            assert shutil.disk_usage(records).free > 1000 * jobs
            before = records.stat().st_blocks
            subprocess.run([BUILD / "tests/year", records, str(jobs)], check=True)
            figures.add("disk to a record", "bytes", size,
                        512 * (records.stat().st_blocks - before) / jobs)
            figures.add("restart, with records", "s", size, seconds(
                cluster, f"muster up --dir {cluster.directory}; until qstat -B; do sleep 1; done"))
            measure_reports(figures, size, cluster, rounds)
