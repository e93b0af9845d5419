"""Every verb and query at its stated limits, and at a tenth of them.

Each case is a script for bash with $n for the size, and may have another that prepares for it.
"""

import os
import threading
import time
from typing import NamedTuple

import rigs
from cluster import NOBODY, Cluster
from figures import Figures
from holds import longest_hold
from rigs import bash

HELPERS = """
    lines() { seq -f "$1" "${2:-$n}"; }
    joined() { lines "$1" "${3:-$n}" | paste -s -d "${2:-,}"; }
    noise() { head -c $(($1 / 2 - 8)) /dev/urandom | basenc --base16 -w 0; }
    until_state() { until qstat -x -f "$1" | grep -q "job_state = $2"; do sleep 0.05; done; }
    file() { muster apply --dry-run policy; muster apply policy; qmgr -c 'print server'; }
"""


class Case(NamedTuple):
    limit: int
    work: str
    preparation: str = ""


CASES = {
    "limits in a file": Case(10000, "file", "lines 'set server max_run += [u:u%g=3]' > policy"),
    "limits of two queues in turn": Case(19998, "file", """
        for i in $(seq $((n / 2))); do echo "set queue workq max_run += [u:u$i=3]"
            echo "set server max_run_res.ncpus += [u:u$i=3]"; done > policy"""),
    "jobs under many limits": Case(10000, """
        qmgr -c 'set server max_run -= [u:u1]'; qmgr -c 'list server'
        qsub -W block=true -J 1-200 -l mem=1mb -- true""", """
        lines 'set server fairshare_shares += [u:u%g=3]' | muster apply -"""),
    "users in an access list": Case(16000, "file; qsub -h -- true", """
        (lines 'set server acl_users += u%g' $((n - 1)); echo 'set server acl_users += *') > policy
        qmgr -c 'set server acl_user_enable = true'"""),
    "nodes in a file": Case(20000, """
        file; pbsnodes -a; sinfo; muster status; lines 'delete node x%g' | muster apply -""",
                            "lines 'create node x%g resources_available.ncpus = 8' > policy"),
    "queues in a file": Case(20000, "file; qstat -Q; qsub -h -l ncpus=1 -- true",
                             "lines 'create queue q%g enabled = true' > policy"),
    "excluded hosts": Case(10000, """
        sbatch -W -x "x[1-$n]" -o /dev/null --wrap true
        id=$(sbatch --parsable -x "n[1-2],x[1-$((n - 1))]" --wrap true); muster why "$id"
        """, "lines 'create node x%g resources_available.ncpus=8,resources_available.mem=8gb' |"
                           "muster apply -"),
    "a script": Case(8 << 20, "qsub -W block=true -S /bin/sh script",
                     "(echo exit; noise $n) > script"),
    "30 scripts at once": Case(8 << 20, "for i in $(seq 30); do qsub -h script$i & done; wait",
                               "for i in $(seq 30); do noise $n > script$i; done"),
    "an environment": Case(2000000, """
        ulimit -s unlimited; for i in $(seq 20); do export "v$i=$(noise $((n / 20)))"; done
        qstat -f "$(qsub -h -V -- true)" """),
    "an array": Case(4194303, """
        id=$(qsub -h -J "1-$n" -- true); qstat -f "$id"; squeue -r; qalter -N x "$id"; qdel "$id"
        """),
    "ranges of an array": Case(10000, """
        id=$(qsub -h -J "$(seq -s , 1 2 $((2 * n)))" -- true); qstat -f "$id"; qrls "$id"
        qhold "$id"; qdel "$id"; id=$(qsub -h -J "1-$((4 * n))" -- true)
        qdel "${id%[*}[2-$((2 * n - 2)):2]"; qdel "$id" """),
    "running elements": Case(2000, """
        qsig -s WINCH 1[]; qsig -s suspend 1[]; qsig -s resume 1[]; qstat -t -f; qrerun 1[]
        qdel 1[]; until_state 1[] F; sacct""", """
        qsub -J "1-$n" -l mem=1mb -o /dev/null -e /dev/null -- sleep 600
        until [ "$(pgrep -c -x -f 'sleep 600')" = $n ]; do sleep 0.2; done"""),
    "chunks joined": Case(256, """
        id=$(qsub -W block=true -l "select=$(joined '1:ncpus=1:mem=%gmb' +)" -- true)
        qstat -x -f "$id"; muster why "$id" """),
    "chunks counted": Case(1 << 20, """
        id=$(qsub -l "select=$n:ncpus=1:mem=1kb" -- sleep 600); until_state "$id" R
        pbsnodes -a; squeue; muster why "$id"; qdel "$id"; until_state "$id" F"""),
    "dependencies on finished jobs": Case(4096, """
        qsub -W "block=true,depend=afterany:$(joined %g :)" -- true""",
                                          "load held $n 1; qdel $(seq $n)"),
    "512 jobs that share dependencies": Case(4096, """
        qstat -f $((n + 1)); qdel $(seq 10); qdel $(seq $((n + 1)) $((n + 512)))""", """
        load held $n 1; all=$(joined %g :)
        for _ in $(seq 512); do qsub -W "depend=afterany:$all" -- true; done"""),
    "recipients of mail": Case(16000, """
        id=$(qsub -h -M "$(joined u%g)" -- true); qstat -f "$id"; qdel "$id" """),
    "users in a query": Case(256, 'qstat -u "$(joined u%g)"', "load held 20000 1"),
    "events": Case(20000, "muster events; muster backup backup",
                   "yes 'set server backfill_depth = 1' | head -$n | muster apply -"),
    "tokens": Case(16384, "muster token; muster token --list", """
        for i in $(seq $((n - 1))); do
            setpriv --reuid $((30000 + i / 256)) --regid 30000 --clear-groups muster token
        done 2> /dev/null"""),
    "reservations": Case(1000, "qsub -l ncpus=1 -- true; qstat -T; muster why $n", """
        qmgr -c "set server backfill_depth = $n"
        for i in $(seq $((n + 2))); do
            qsub -l "select=1:ncpus=1:mem=3tb,walltime=$((1000 + i))" -- sleep 600; done"""),
}


def time_another_user(cluster: Cluster, stop: threading.Event, waits_ms: list[float]) -> None:
    while not stop.wait(0.01):
        start = time.monotonic()
        cluster.attempt("qhold", 0, uid=NOBODY)  # refused, but only once the log has it
        waits_ms.append(1000 * (time.monotonic() - start))


def quietly(script: str, size: int) -> str:
    return f"n={size}; {HELPERS} {{ {script}\n}} > /dev/null"


def measure(figures: Figures, name: str, case: Case, size: int) -> None:
    condition = f"{name}, {'limit' if size == case.limit else 'a tenth'}"
    with rigs.muster("--ncpus", 1 << 19, "--mem", "4tb", as_nobody=False) as cluster:
        cluster.qmgr("set server mailer = true")
        bash(cluster, quietly(case.preparation or ":", size))
        term = cluster.status()["term"]
        stop = threading.Event()
        waits_ms = [0.0]
        another = threading.Thread(target=time_another_user, args=(cluster, stop, waits_ms))
        with longest_hold(cluster) as hold_ms:
            another.start()
            try:
                took_s = rigs.seconds(cluster, quietly(case.work, size))
                cluster.await_agreement()
            finally:
                stop.set()
                another.join()
        figures.add("at a limit: time", "s", condition, took_s)
        figures.add("at a limit: longest hold", "ms", condition, hold_ms.value)
        figures.add("at a limit: another's longest wait", "ms", condition, max(waits_ms))
        figures.add("at a limit: elections", "", condition, cluster.status()["term"] - term)


def run(figures: Figures, rounds: int) -> None:
    """$CASES may hold a part of the names that are wanted."""
    for name, case in CASES.items():
        for size in (case.limit // 10, case.limit) * rounds:
            if os.environ.get("CASES", "") in name:
                measure(figures, name, case, size)
