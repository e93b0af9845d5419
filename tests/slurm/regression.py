"""Run Slurm's own tests of srun, scancel, sacct and sbatch against Slurm and against muster.

They come from Debian's source package. It fails if muster does not pass one that Slurm passes,
unless regression.txt says why. Each test's output and verdict stay in build/regression, and a test
that has a verdict there under Slurm is not run there again."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from cluster import BUILD, NOBODY, Cluster, Shell
from peer import download, leave_network
from table import HERE, sections
from twins import SlurmTwin, start_muster_twin

FOLDER = BUILD / "regression"
PATIENCE_S = 200

# The suite would otherwise end processes by their names, and become other users.
SETTINGS = """set slurm_dir {prefix}
set bin_pkill /bin/false
set bin_sudo /bin/false
set testsuite_colorize false
"""

RESET = """squeue -h -o %F | xargs -r scancel
while [ -n "$(squeue -h)" ]; do sleep 0.1; done
scontrol update NodeName='n[1-4]' State=RESUME
scontrol update PartitionName=workq MaxTime=-1 DefaultTime=-1
scontrol reconfigure"""


def fetch_suite() -> Path:
    """With a list of sources of its own, since few machines have one."""
    if not any(FOLDER.glob("slurm-wlm-*")):
        (FOLDER / "lists/partial").mkdir(parents=True, exist_ok=True)
        source = subprocess.check_output(
            ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(CODENAME) main",
             "Label: Debian"], text=True).splitlines()[0]
        (FOLDER / "sources.list").write_text(source + "\n")
        apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={FOLDER}/sources.list",
               "-oDir::Etc::SourceParts=-", f"-oDir::State::Lists={FOLDER}/lists",
               f"-oDir::Cache={FOLDER}"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "source", "slurm-wlm"], cwd=FOLDER, check=True)
    return next(FOLDER.glob("slurm-wlm-*/testsuite/expect"))


def run_tests(site: Shell, system: str, tests: list[str]) -> None:
    suite = shutil.copytree(fetch_suite(), site.work / "expect")
    (suite / "globals.local").write_text(SETTINGS.format(prefix=site.bin.parent))
    subprocess.run(["chown", "-R", str(NOBODY), suite], check=True)
    for test in tests:
        status = site.attempt(
            "sh", "-c", f"cd expect; timeout -k 5 {PATIENCE_S} expect {test} >../log 2>&1",
            uid=NOBODY, USER="nobody", SHELL="/bin/bash").returncode
        shutil.copy(site.work / "log", FOLDER / system / f"{test}.log")
        (FOLDER / system / test).write_text({0: "passes", 255: "skips"}.get(status, "fails"))
        site.attempt("timeout", 60, "sh", "-c", RESET, uid=NOBODY)


def run_inside(system: str, tests: list[str]) -> None:
    leave_network()
    site: SlurmTwin | Cluster = SlurmTwin() if system == "slurm" else Cluster()
    try:
        site.up() if isinstance(site, SlurmTwin) else start_muster_twin(site)
        run_tests(site, system, tests)
    finally:
        site.close()


def run_apart(system: str, tests: list[str], sites: int) -> None:
    """Each site sees only its own processes, and a shell collects those that are orphaned."""
    (FOLDER / system).mkdir(exist_ok=True)
    runs = [subprocess.Popen(["unshare", "--pid", "--kill-child", "--mount-proc",
                              "sh", "-c", '"$@"; exit', "sh",
                              sys.executable, __file__, "--inside", system, *tests[i::sites]],
                             env={**os.environ, "MUSTER_TEST_PATIENCE": str(PATIENCE_S)})
            for i in range(min(sites, len(tests)))]
    assert [run.wait() for run in runs] == [0] * len(runs)


def verdict(system: str, test: str) -> str:
    path = FOLDER / system / test
    return path.read_text() if path.exists() else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="such as test17.1; by default all")
    parser.add_argument("--sites", type=int, default=4, help="how many run at once")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    options = parser.parse_args()
    tests = options.tests or sorted(name for name in os.listdir(fetch_suite())
                                    if re.fullmatch(r"test(1|6|12|17)\.\d+", name))
    if options.inside:
        run_inside(options.inside, tests)
        return 0
    download(SlurmTwin.packages)  # the sites have no network
    run_apart("slurm", [test for test in tests if not verdict("slurm", test)], options.sites)
    passed = [test for test in tests if verdict("slurm", test) == "passes"]
    run_apart("muster", passed, options.sites)
    missed = {test for test in passed if verdict("muster", test) != "passes"}
    excused = {f"test{number}" for text in sections(HERE / "regression.txt").values()
               for number in re.findall(r"^\d+\.\d+", text, re.MULTILINE)} & set(passed)
    print(f"Of {len(tests)} tests Slurm passes {len(passed)}, "
          f"and of those muster passes {len(passed) - len(missed)}.")
    print("Missed with no reason:", *sorted(missed - excused))
    print("Listed, but passed:", *sorted(excused - missed))
    return missed != excused


if __name__ == "__main__":
    sys.exit(main())
