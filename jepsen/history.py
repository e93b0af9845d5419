"""What the clients saw, and what was done to the cluster meanwhile."""

import json
import math
import re
import threading
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Operation:
    """One command, from its invocation to its end.

    `outcome` is "ok", "fail" if it surely had no effect, or "unknown".
    """

    kind: str  # "submit", "stat", "step", "write" or "read"
    argument: Any
    start: float
    end: float = 0
    outcome: str = "unknown"
    result: Any = None
    after: str = ""  # the job that a submitted one depends on


@dataclass
class Fault:
    name: str
    start: float
    end: float = 0


@dataclass
class Run:
    """One attempt, as the job itself wrote it down. A job that was cut short has no end."""

    job: str
    name: str
    node: str
    cpus: int
    start: float
    end: float = 0
    queue: str = "workq"
    number: str = ""  # that its dialect knows it by

    @property
    def submission(self) -> str:
        """The id that qsub printed: the job's own, or its array's."""
        return re.sub(r"\[\d+\]", "[]", self.job)


@dataclass
class History:
    node_cpus: int = 0
    operations: list[Operation] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    steps_begun: list[int] = field(default_factory=list)  # as they wrote down themselves
    final_jobs: dict[str, str] = field(default_factory=dict)  # id: name
    charged_jobs: int = 0
    budget_lifted: float = math.inf  # when it was raised, so that the jobs could end
    spent_hours: float = 0
    reserved: float = math.inf  # from when on, as an operation counts, n2 has had a CPU less
    states: list[tuple[int, str]] = field(default_factory=list)  # some head's index and hash
    divergences: list[str] = field(default_factory=list)  # that the heads have noticed
    recovered: bool = True
    disasters: list[str] = field(default_factory=list)

    def of(self, kind: str, *outcomes: str) -> list[Operation]:
        return [op for op in self.operations if op.kind == kind and op.outcome in outcomes]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1))


class Recorder:
    def __init__(self, history: History) -> None:
        self.history = history
        self.lock = threading.Lock()
        self.origin = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self.origin

    def invoke(self, kind: str, argument: Any) -> Operation:
        operation = Operation(kind, argument, self.now())
        with self.lock:
            self.history.operations.append(operation)
        return operation

    def complete(self, operation: Operation, outcome: str, result: Any = None) -> None:
        operation.outcome, operation.result, operation.end = outcome, result, self.now()
