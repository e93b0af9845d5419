"""A command on a terminal of its own, and someone who types at it."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

from cluster import wait_for


class Terminal:
    def __init__(self, fd, process):
        self.fd, self.process, self.unread = fd, process, ""

    def type(self, text):
        os.write(self.fd, text.encode())

    def expect(self, text):
        def has_come():
            while select.select([self.fd], [], [], 0)[0]:
                self.unread += os.read(self.fd, 4096).decode()
            return text in self.unread
        try:
            wait_for(has_come, repr(text))
        finally:
            print(self.unread)
        self.unread = self.unread.partition(text)[2]

    def resize(self, rows, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))


@contextlib.contextmanager
def terminal_of(cluster, command, *arguments):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", cluster.bin / command, *arguments],
        stdin=theirs, stdout=theirs, stderr=theirs, cwd=cluster.work, env=cluster.environment)
    try:
        yield Terminal(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
