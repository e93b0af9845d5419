"""A local cluster of real daemons, driven through its real commands."""

import contextlib
import copy
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MUSTER_BUILD", ROOT / "build"))
PATIENCE_S = int(os.environ.get("MUSTER_TEST_PATIENCE", 60))
LAST_RELEASE = ROOT / "build/releases/0.1.0"
NOBODY = 65534
DISASTER = re.compile(r".*(Sanitizer|runtime error|Assertion|out of memory).*")

Json = dict[str, Any]
Result = subprocess.CompletedProcess[str]


def wait_for(condition: Callable[[], Any], what: str) -> Any:
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def is_alive(pid: int) -> bool:
    """A process whose first thread is a zombie holds its locks until the last one ends."""
    try:
        zombie = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] in "ZX"
        return not zombie or len(os.listdir(f"/proc/{pid}/task")) > 1
    except OSError:
        return False


def kill(pid: int, how: int = signal.SIGKILL) -> None:
    os.kill(pid, how)
    wait_for(lambda: not is_alive(pid), f"process {pid} to end")


class Shell:
    """Runs commands in a scratch directory that every user can write to."""

    def __init__(self, top: Optional[Path] = None) -> None:
        self.top = top or Path(tempfile.mkdtemp(prefix="muster-test-"))
        self.top.chmod(0o755)
        self.work = self.top / "work"
        self.work.mkdir(exist_ok=True)
        self.work.chmod(0o1777)
        self.bin = BUILD / "bin"
        self.prefix: list[str] = []
        self.environment = {"HOME": str(self.work), "TZ": "UTC"}

    def share_programs(self) -> None:
        """The checkout may lie where other users cannot reach it."""
        self.bin = Path(shutil.copytree(self.bin, self.top / "bin", symlinks=True))

    @contextlib.contextmanager
    def start(self, *argv: object, uid: Optional[int] = None, **variables: str
              ) -> Iterator["subprocess.Popen[str]"]:
        """The process is killed at the end of the block, or if it outlasts all patience."""
        path = f"{self.bin}:/usr/sbin:/usr/bin:/sbin:/bin"
        process = subprocess.Popen(
            [*self.prefix, *map(str, argv)], cwd=self.work,
            env={**self.environment, "PATH": path, **variables},
            user=uid, group=uid, extra_groups=None if uid is None else [],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            text=True, errors="surrogateescape")
        watchdog = threading.Timer(2 * PATIENCE_S, process.kill)
        with process:
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                process.kill()

    def attempt(self, *argv: object, stdin: str = "", **how: Any) -> Result:
        with self.start(*argv, **how) as process:
            # Its children may hold the pipes open after the watchdog has killed it.
            out, err = process.communicate(stdin, timeout=3 * PATIENCE_S)
        assert not DISASTER.search(err), err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def run(self, *argv: object, **how: Any) -> str:
        result = self.attempt(*argv, **how)
        assert result.returncode == 0, result
        return result.stdout

    def status(self) -> Json:
        status: Json = json.loads(self.attempt("muster", "status", "--json").stdout)
        return status

    def leader(self) -> str:
        return str(wait_for(lambda: self.status()["leader"], "a leader"))

    def followers(self) -> list[str]:
        leader = self.leader()
        return [head["name"] for head in self.status()["heads"] if head["name"] != leader]

    def await_agreement(self) -> None:
        def agree() -> object:
            status = self.status()
            heads = status["heads"]
            return (status["leader"] and all(head["reachable"] and head["voter"] for head in heads)
                    and len({(head["applied_index"], head["state_hash"]) for head in heads}) == 1)
        wait_for(agree, "all heads to vote, and have equal states")

    def head(self, name: str) -> Json:
        return next(head for head in self.status()["heads"] if head["name"] == name)

    def await_event(self, text: str) -> None:
        wait_for(lambda: text in self.run("muster", "events"), f'the event "{text}"')

    def refusal(self, *argv: object, **how: Any) -> str:
        result = self.attempt(*argv, **how)
        assert result.returncode != 0, result
        return result.stderr

    def qmgr(self, directive: str) -> str:
        return self.run("qmgr", "-c", directive)

    def submit(self, command: str, *options: object, **how: Any) -> str:
        """The command starts in the scratch directory, and in no login shell."""
        return self.run("qsub", *options, "--", "/bin/sh", "-c",
                        f'cd "$PBS_O_WORKDIR"; {command}', **how).strip()

    def submit_gated(self, *options: object, then: str = "true", **how: Any) -> str:
        """Returns once the job has begun. It goes on when open_gate() is called."""
        job = self.submit(f"echo $$ >> $PBS_JOBID.pids; until [ -e gate ]; do sleep 0.05; done; "
                          f"{then}", *options, **how)
        wait_for(lambda: self.pids_of(job), f"{job} to begin")
        return job

    def open_gate(self) -> None:
        (self.work / "gate").touch()

    def read(self, name: str) -> str:
        path = self.work / name
        return path.read_text() if path.exists() else ""

    def pids_of(self, job: str) -> list[int]:
        return [int(pid) for pid in self.read(f"{job}.pids").split()]

    def jobs(self, *ids: str, **how: Any) -> dict[str, Json]:
        document = json.loads(self.run("qstat", "-x", "-f", "-F", "json", *ids, **how))
        return dict(document.get("Jobs", {}))

    def job(self, job: str, **how: Any) -> Json:
        return self.jobs(job, **how)[job]

    def await_state(self, job: str, state: str) -> Json:
        wait_for(lambda: self.job(job)["job_state"] == state, f"{job} to be {state}")
        return self.job(job)

    def await_node(self, name: str, state: str) -> None:
        wait_for(lambda: f"state = {state}\n" in self.attempt("pbsnodes", name).stdout,
                 f"{name} to be {state}")


class Cluster(Shell):
    def __init__(self) -> None:
        super().__init__()
        self.directory = self.top / "cluster"
        self.environment["MUSTER_SOCKET"] = str(self.directory / "login/socket")

    def up(self, *options: object) -> "Cluster":
        self.run("muster", "up", "--dir", self.directory, *options)
        return self

    def down(self) -> None:
        self.run("muster", "down", "--dir", self.directory)

    def log(self, name: str) -> str:
        return (self.directory / name / "log").read_text()

    def pid(self, name: str) -> int:
        def look() -> object:
            status = self.status()
            return next(x["pid"] for x in status["heads"] + status["nodes"] if x["name"] == name)
        return int(wait_for(look, f"the pid of {name}"))

    def with_programs(self, folder: Path) -> "Cluster":
        """The same cluster, as the programs of another build see it and start its daemons."""
        other = copy.copy(self)
        other.bin = Path(shutil.copytree(folder, tempfile.mkdtemp(dir=self.top), symlinks=True,
                                         dirs_exist_ok=True))
        return other

    def configure_node(self, name: str, settings: str) -> None:
        with open(self.directory / name / "muster.conf", "a") as config:
            config.write(settings + "\n")
        self.kill(name)
        self.up()

    def wipe(self, name: str) -> None:
        shutil.rmtree(self.directory / name / "state")

    def kill(self, *names: str) -> None:
        for pid in [self.pid(name) for name in names]:
            kill(pid)

    def close(self) -> None:
        try:
            if self.directory.exists():
                self.down()
            logs = {log.parent.name: log.read_text() for log in self.directory.glob("*/log")}
        finally:
            shutil.rmtree(self.top)
        for name, text in sorted(logs.items()):
            print(f"--- {name}\n{text[-4000:]}")
        assert not any(DISASTER.search(text) for text in logs.values())


class Stream:
    """Submits jobs without pause, from two clients. Each job notes that it ran."""

    MAX_JOBS = 5000

    def __init__(self, shell: Shell, other: Optional[Shell] = None) -> None:
        self.shell = shell
        self.results: list[Result] = []
        self.stop = threading.Event()
        self.threads = [threading.Thread(target=self.submit, args=[client])
                        for client in (shell, other or shell)]

    def submit(self, client: Shell) -> None:
        while not self.stop.wait(0.02) and len(self.results) < self.MAX_JOBS:
            self.results.append(client.attempt(
                "qsub", "-o", "/dev/null", "-e", "/dev/null", "-l", "mem=50mb", "-N", "stream",
                "--", "/bin/sh", "-c", 'echo $PBS_JOBID >> "$PBS_O_WORKDIR/ran"'))

    def advance(self) -> None:
        goal = len(self.results) + 6
        wait_for(lambda: len(self.results) >= goal, "more submissions")

    def __enter__(self) -> "Stream":
        for thread in self.threads:
            thread.start()
        self.advance()
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self.stop.set()
        for thread in self.threads:
            thread.join()
        if not failure:
            self.check()

    def check(self) -> None:
        """Every command succeeded, and made one job, which ran once."""
        assert [result for result in self.results if result.returncode != 0] == []
        printed = sorted(result.stdout.strip() for result in self.results)
        wait_for(lambda: " stream " not in self.shell.run("qstat"), "the stream's jobs to end")
        jobs = {id: job for id, job in self.shell.jobs().items() if job["Job_Name"] == "stream"}
        assert sorted(jobs) == printed
        assert sorted(self.shell.read("ran").split()) == printed
        assert {(job["run_count"], job["Exit_status"]) for job in jobs.values()} == {(1, 0)}
