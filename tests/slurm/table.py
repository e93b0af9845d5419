"""The cases, and what Slurm has printed for each.

A case is a section of a file in cases/, or one line of a section whose title begins with "each".
It runs after prelude.sh, in an empty folder, on the idle site of twins.py. It runs as a manager,
unless its title begins with "as root". What it prints on stdout must be the same under both
systems, but for the lines that differences.txt lists with their reason."""

import difflib
import random
import re
import tempfile
from pathlib import Path

from cluster import NOBODY, PATIENCE_S, Shell

HERE = Path(__file__).parent

# Each is an option, the chance that a job has it, and its values.
SIZE_OPTIONS = [
    ("-N", 0.5, ["1", "2", "3", "1-2", "2-4"]),
    ("-n", 0.5, ["1", "2", "3", "4", "6", "8", "12", "16"]),
    ("--ntasks-per-node", 0.3, ["1", "2", "4", "8"]),
    ("-c", 0.4, ["1", "2", "3", "4"]),
    ("", 0.5, ["--mem 0", "--mem 2G", "--mem 20G", "--mem-per-cpu 500", "--mem-per-cpu 6G"]),
    ("", 0.4, ["--gres gpu:1", "--gres gpu:a100:2", "--gpus 2", "--gpus-per-node 2",
               "--gpus-per-task 1"]),
    ("", 0.15, ["--exclusive -C fast"]),
]


def random_sizes(count: int) -> list[str]:
    dice = random.Random(1)
    return [" ".join(["shape", *(f"{option} {dice.choice(values)}".strip()
                                 for option, chance, values in SIZE_OPTIONS
                                 if dice.random() < chance)]) for _ in range(count)]


def sections(path: Path) -> dict[str, str]:
    parts = re.split(r"^## (.*)\n", path.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


def all_cases() -> dict[str, str]:
    cases = {}
    for path in sorted(HERE.glob("cases/*.sh")):
        for title, text in sections(path).items():
            cases.update({line: line for line in text.splitlines()} if title.startswith("each")
                         else {title: text})
    return cases | {line: line for line in random_sizes(120)}


def needs_accounts(name: str) -> bool:
    return name in sections(HERE / "cases/accounts.sh")


def without_accidents(text: str, folder: str) -> str:
    """Takes out what differs from one run to the next, and keeps the width of each."""
    ids: dict[str, str] = {}
    text = re.sub(r"(?<![1-9])7\d{4}(?!\d)", lambda id: ids.setdefault(id[0], f"JOB{len(ids):02}"),
                  text.replace(folder, "DIR"))
    text = re.sub(r"20[2-8]\d-\d\d-\d\dT\d\d:\d\d:\d\d", "YYYY-MM-DDThh:mm:ss", text)
    return re.sub(r"(?<![\d:-])(0|00:00):0\d\b(?!:)", r"\1:ss", text)


def answer(shell: Shell, name: str, case: str) -> str:
    folder = tempfile.mkdtemp(dir=shell.work)
    Path(folder).chmod(0o777)
    prelude = (HERE / "prelude.sh").read_text()
    if needs_accounts(name):
        prelude += "clear_accounts\n"
    result = shell.attempt("timeout", 2 * PATIENCE_S, "bash", "-c", f"cd {folder}\n{prelude}{case}",
                           uid=None if name.startswith("as root") else NOBODY)
    print(result.stderr, end="")
    return without_accidents(result.stdout.removesuffix("\n") + "\n" * bool(result.stdout), folder)


def changed_lines(slurms: str, ours: str) -> list[str]:
    """Slurm's after a "-", and ours after a "+"."""
    lines = list(difflib.unified_diff(slurms.splitlines(), ours.splitlines(), n=0, lineterm=""))
    return [line.rstrip() for line in lines[2:] if not line.startswith("@@")]
