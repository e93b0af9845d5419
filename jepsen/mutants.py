"""Plant each bug of mutants/ in a copy of the source, and see that a checker catches it.

A patch's first line names the nemesis that exposes it, and the checkers that may object.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from cluster import BUILD, ROOT

SEEDS = range(1, 7)


def is_caught(patch: Path) -> bool:
    nemesis, *checkers = patch.read_text().partition("\n")[0].replace(":", " ").split()
    tree = BUILD / "mutants" / patch.stem
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns("build", ".git"))
    subprocess.run(["patch", "-s", "-p1", "-i", patch], cwd=tree, check=True)
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "all", "build/lib/faults.so"], cwd=tree,
                   check=True, env={"PATH": os.environ["PATH"]})
    for seed in SEEDS:
        report = subprocess.run(
            [sys.executable, "jepsen/run.py", "--topology=trio", f"--nemesis={nemesis}",
             "--seconds=15", f"--seed={seed}"], cwd=tree, capture_output=True, text=True,
            env={**os.environ, "MUSTER_BUILD": str(tree / "build"), "PYTHONPATH": "tests/e2e"})
        for line in report.stdout.splitlines():
            if line.strip().partition(":")[0] in checkers:
                print(f"{patch.stem}: caught under {nemesis}, seed {seed}, by {line.strip()}")
                return True
    print(f"{patch.stem}: SURVIVED\n{report.stdout}{report.stderr}")
    return False


if __name__ == "__main__":
    if os.geteuid() != 0:
        sys.exit("mutants: this needs root")
    caught = [is_caught(patch) for patch in sorted((ROOT / "jepsen/mutants").glob("*.patch"))]
    print(f"mutants: {sum(caught)} passed, {len(caught) - sum(caught)} failed")
    sys.exit(not all(caught))
