"""Check that each folder of src/ includes only what it may, and that no word names two types."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# Each of the model's folders may include those before it.
MODEL = ["model/state", "model/resources", "model/attributes", "model/accounts", "model/policy",
         "model/placement", "model/reservations", "model/jobs", "model/format1", "model/cluster",
         "model/verbs", "model"]

# Every folder may include base. One may name only those above it, so there is no circle.
MAY_INCLUDE: dict[str, list[str]] = {
    "base": [],
    "wire": [],
    **{folder: ["wire", *MODEL[:number]] for number, folder in enumerate(MODEL)},
    "sched": ["wire", *MODEL],
    "store": ["wire", "model/state"],
    "net": ["wire"],
    "replica": ["wire", "store", "net"],
    "client": ["wire"],
    "dialect": ["client"],
    "dialect/pbs": ["client", "dialect"],
    "dialect/slurm": ["wire", "client", "dialect"],
    "head": ["wire", *MODEL, "sched", "store", "net", "replica", "client", "dialect/slurm"],
    "node": ["wire", "net"],
    "agent": ["wire", "net", "node"],
    "fleet": ["wire", "net", "agent"],
    "step": ["wire", "dialect/slurm"],
    "shepherd": ["wire", "node", "dialect/slurm", "step"],
    "launcher": ["wire", "node", "dialect/slurm", "step"],
    "pmix": ["wire", "step"],
    "pam": ["node"],
    "filter": ["wire", "client"],
    "replay": ["wire", *MODEL, "sched", "client", "dialect/slurm"],
    "cli/qmgr": ["client"],
    "import": ["wire", "client", "dialect/slurm", "replay", "cli/qmgr"],
    "move": ["wire", "client", "dialect", "dialect/pbs", "dialect/slurm"],
    "cli/command": ["client", "dialect", "step"],
    "cli/pbs": ["client", "dialect", "dialect/pbs", "step", "cli/command", "cli/qmgr"],
    "cli/slurm": ["wire", "client", "dialect", "dialect/slurm", "step", "cli/command"],
    "cli/accounting": ["client", "dialect", "dialect/slurm", "cli/slurm"],
    "cli/muster": ["wire", "client", "cli/qmgr", "net", "replay", "import", "move"],
    "web": ["client", "dialect/pbs", "dialect/slurm"],
}

SOLE_USER = {"raft.h": "replica", "lmdb.h": "store", "uv.h": "net", "microhttpd.h": "web",
             "pmix_server.h": "pmix", "lua.h": "filter"}

# The simulated nodes have their own, in place of the agent's.
STOOD_IN_FOR = {"spool", "shepherd_link"}

# The web server calls the dialects on behalf of others.
NOT_IN_A_DIALECT = r"\b(?:die|fatal|exit|complain|printf|puts|getenv|setenv|umask)\(|\benviron\b"


def circles() -> Iterator[str]:
    order = list(MAY_INCLUDE)
    for folder, others in MAY_INCLUDE.items():
        for other in others:
            if order.index(other) >= order.index(folder):
                yield f"{folder} may not name {other}, which is not above it in MAY_INCLUDE"


def wrong_includes(source: Path) -> Iterator[str]:
    folder = str(source.parent.relative_to("src"))
    allowed = {folder, "base", *MAY_INCLUDE[folder]}
    for mark, header in re.findall(r'^#include ([<"])(.*).$', source.read_text(), re.MULTILINE):
        if mark == "<":
            permitted = SOLE_USER.get(header, folder) == folder
        else:
            permitted = (header.rpartition("/")[0] or "client") in allowed
        if not permitted:
            yield f"{source}: {folder} may not include {header}"


def wrong_calls(source: Path) -> Iterator[str]:
    if source.parts[1] == "dialect":
        for call in re.findall(NOT_IN_A_DIALECT, source.read_text()):
            yield f"{source}: a dialect may not use {call.rstrip('(')}"


def namesakes(sources: list[Path]) -> Iterator[str]:
    homes = defaultdict(list)
    for source in sources:
        for tag in re.findall(r"^(?:static )?(?:const )?(?:struct|enum) (\w+) \{",
                              source.read_text(), re.MULTILINE):
            homes[tag].append(str(source))
    for tag, files in homes.items():
        if len(files) > 1 and tag not in STOOD_IN_FOR:
            yield f"{tag} names a type in each of {', '.join(files)}"


if __name__ == "__main__":
    files = sorted(Path("src").rglob("*.[ch]"))
    faults = [*circles(), *namesakes(files)]
    for file in files:
        faults += [*wrong_includes(file), *wrong_calls(file)]
    sys.exit("\n".join(faults) or None)
