"""Run the table against the real Slurm, and write what it answers to answers.txt."""

import sys

from peer import Slurm
from table import HERE, answer, sections


def main() -> None:
    answers = sections(HERE / "answers.txt")
    names = [name for name in sections(HERE / "cases.sh") if name]
    slurm = Slurm()
    try:
        slurm.up()
        answers.update({name: answer(slurm, name) for name in sys.argv[1:] or names})
    finally:
        slurm.close()
    (HERE / "answers.txt").write_text("".join(f"## {name}\n{answers[name]}" for name in names))


if __name__ == "__main__":
    main()
