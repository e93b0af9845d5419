"""Check that each folder of src/ includes only what it may."""

import re
import sys
from pathlib import Path

MAY_INCLUDE = {
    "base": "",
    "wire": "",
    "model": "wire model/format1",
    "model/format1": "model wire",
    "sched": "model wire",
    "store": "model wire",
    "net": "wire",
    "replica": "store net wire",
    "head": "wire model sched store net replica",
    "agent": "net wire",
    "shepherd": "agent",
    "client": "wire",
    "replay": "model sched wire client",
    "web": "client cli/pbs",
    "cli/qmgr": "client",
    "cli/dialect": "client",
    "cli/pbs": "client cli/dialect cli/qmgr",
    "cli/slurm": "client cli/dialect",
    "cli/muster": "client cli/qmgr net replay",
}

SOLE_USER = {"raft.h": "replica", "lmdb.h": "store", "uv.h": "net", "microhttpd.h": "web"}


def faults(source: Path) -> list[str]:
    folder = str(source.parent.relative_to("src"))
    allowed = {folder, "base", *MAY_INCLUDE[folder].split()}
    found = []
    for mark, header in re.findall(r'^#include ([<"])(.*).$', source.read_text(), re.MULTILINE):
        if mark == "<":
            permitted = SOLE_USER.get(header, folder) == folder
        else:
            permitted = (header.rpartition("/")[0] or "client") in allowed
        if not permitted:
            found.append(f"{source}: {folder} may not include {header}")
    return found


if __name__ == "__main__":
    report = [fault for source in sorted(Path("src").rglob("*.[ch]")) for fault in faults(source)]
    sys.exit("\n".join(report) or None)
