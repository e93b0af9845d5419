"""cases.sh is a table of commands, and answers.txt has what Slurm printed for each."""

import os
import re
from pathlib import Path

from cluster import NOBODY, Shell

HERE = Path(__file__).parent


def sections(path: Path) -> dict[str, str]:
    parts = re.split(r"^## (.*)\n", path.read_text(), flags=re.MULTILINE)
    return {"": parts[0], **dict(zip(parts[1::2], parts[2::2]))}


def answer(shell: Shell, name: str) -> str:
    """What the case prints, with the names that differ from one cluster to the next taken out."""
    cases = sections(HERE / "cases.sh")
    folder = shell.work / name.replace(" ", "-")
    folder.mkdir()
    folder.chmod(0o777)
    result = shell.attempt("bash", "-c", f"cd {folder}\n{cases['']}{cases[name]}",
                           uid=NOBODY if os.geteuid() == 0 else None)
    print(result.stderr)
    return result.stdout.replace(str(folder), "DIR")
