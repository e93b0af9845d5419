"""Ask the real Slurm, and write what it answers to answers.txt. With --new, ask only the cases
that have no answer yet; with other arguments, also those whose names begin so."""

import sys

from peer import download
from table import HERE, all_cases, answer, needs_accounts, sections
from twins import SlurmTwin


def main() -> None:
    cases = all_cases()
    known = sections(HERE / "answers.txt") if sys.argv[1:] else {}
    new = [name for name in cases if name not in known or name.startswith(tuple(sys.argv[1:]))]
    download(SlurmTwin.packages)
    for with_accounts in sorted({needs_accounts(name) for name in new}):
        slurm = SlurmTwin(with_accounts)
        try:
            slurm.up()
            known.update({name: answer(slurm, name, cases[name]) for name in new
                          if needs_accounts(name) == with_accounts})
        finally:
            slurm.close()
    (HERE / "answers.txt").write_text("".join(f"## {name}\n{known[name]}" for name in cases))


if __name__ == "__main__":
    main()
