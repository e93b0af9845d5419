"""Ask the real Slurm, and write what it answers to answers.txt. With --new, ask only the cases
that have no answer yet; with other arguments, also those whose names begin so."""

import sys

from table import HERE, all_cases, answer, sections
from twins import SlurmTwin


def main() -> None:
    cases = all_cases()
    known = sections(HERE / "answers.txt") if sys.argv[1:] else {}
    slurm = SlurmTwin()
    try:
        slurm.up()
        known.update({name: answer(slurm, name, case) for name, case in cases.items()
                      if name not in known or name.startswith(tuple(sys.argv[1:]))})
    finally:
        slurm.close()
    (HERE / "answers.txt").write_text("".join(f"## {name}\n{known[name]}" for name in cases))


if __name__ == "__main__":
    main()
