"""The kinds of script that sites teach their users, and those that workflow tools write."""

import json
import re
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parent / "scripts").glob("*.pbs"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_script_of_this_kind_runs_unchanged(solo, script):
    """Its lines that begin with "#=" are what it and its followers must leave in `result`."""
    text = script.read_text()
    (solo.work / script.name).write_text(text)
    solo.run("qsub", script.name)
    while waiting := solo.run("qselect").split():
        solo.attempt("muster", "wait", "-q", *waiting)
    assert sorted(solo.read("result").splitlines()) == sorted(re.findall("^#= (.*)", text, re.M))


def test_a_script_starts_in_a_login_shell(solo):
    (solo.work / ".bash_profile").write_text('module() { echo "$*"; }; export -f module\n')
    for first_line in ("", "#!/bin/bash\n"):
        solo.run("qsub", "-S", "/bin/bash", "-v", "HOME", "-W", "block=true", "-o", "out",
                 stdin=f"{first_line}module load gcc\n")
        assert solo.read("out").endswith("load gcc\n")


def test_what_dask_sends_and_reads(solo):
    (solo.work / "logs").mkdir()
    printed = solo.run("qsub", "-h", stdin=(
        "#!/usr/bin/env bash\n\n#PBS -N dask-worker\n#PBS -A lab\n#PBS -l walltime=00:30:00\n"
        "#PBS -l select=1:ncpus=2:mem=954MB\n#PBS -e logs/\n#PBS -o logs/\n\ntrue\n"))
    number = re.search(r"\d+", printed)[0]
    assert solo.job(printed.strip())["Output_Path"].endswith("/logs/1.muster.OU")
    assert solo.attempt("qdel", number).stderr == ""


def test_what_parsl_sends_and_reads(solo):
    script = ("#!/bin/bash\n\n#PBS -S /bin/bash\n#PBS -N parsl.htex.block-0.1798215976.25\n"
              f"#PBS -m n\n#PBS -l select=1:ncpus=1\n#PBS -o {solo.work}/block.stdout\n\ntrue\n")
    ended, held = (solo.run("qsub", *hold, stdin=script).strip() for hold in ([], ["-h"]))
    solo.await_state(ended, "F")
    jobs = json.loads(solo.run("qstat", "-x", "-f", "-F", "json", ended, held))["Jobs"]
    assert {name: job["job_state"] for name, job in jobs.items()} == {ended: "F", held: "H"}


def test_what_nextflow_sends_and_reads(solo):
    script = (f'#!/bin/bash\n#PBS -N nf-align_1\n#PBS -o "{solo.work}/a b.log"\n#PBS -j oe\n'
              "#PBS -l select=1:ncpus=2:mem=2048mb\n#PBS -l walltime=01:00:00\n")
    assert solo.run("qsub", "-h", "-N", "nf-align_1", stdin=script) == "1.muster\n"
    assert solo.job("1.muster")["Output_Path"].endswith(f":{solo.work}/a b.log")
    (server,) = (line.split()[0] for line in solo.run("qstat", "-B").splitlines()[2:])
    for destination in (f"@{server}", "workq"):
        lines = re.findall(".*(?:Job Id:|job_state =).*", solo.run("qstat", "-f", destination))
        assert lines == ["Job Id: 1.muster", "    job_state = H"]
