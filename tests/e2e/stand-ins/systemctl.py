#!/usr/bin/python3
"""Stands in for `systemctl start` on a test host: runs the installed unit as its user, and waits
for it to say that it is ready."""

import configparser
import os
import pwd
import socket
import subprocess
import sys
from pathlib import Path

name = sys.argv[-1]
assert sys.argv[1:-1] in (["start"], ["enable", "--now"])
unit = configparser.ConfigParser(interpolation=None)
unit.read(f"/usr/local/lib/systemd/system/{name}.service")
service = unit["Service"]
assert service["Type"] == "notify"

accounts = {account.pw_name: account for account in pwd.getpwall()}
user = accounts.get(service.get("User", "root"), accounts["root"])
runtime = Path("/run", service["RuntimeDirectory"])
runtime.mkdir(exist_ok=True)
os.chown(runtime, user.pw_uid, user.pw_gid)

notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
notices.bind(f"\0notify-{os.getpid()}")
notices.settimeout(60)
with open(f"/var/log/{name}.log", "a") as log:
    daemon = subprocess.Popen(
        service["ExecStart"].split(), cwd="/", user=user.pw_uid, group=user.pw_gid, extra_groups=[],
        env={**os.environ, "NOTIFY_SOCKET": f"@notify-{os.getpid()}"}, start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=log, stderr=log)
Path(f"/run/{name}.pid").write_text(str(daemon.pid))
assert notices.recv(100) == b"READY=1"
