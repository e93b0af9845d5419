"""A network with delays, for kernels that have no netem: each host's packets go through a TUN
device to one process, which holds them for a while."""

import contextlib
import fcntl
import heapq
import itertools
import multiprocessing
import os
import select
import socket
import struct
import subprocess
import time
from typing import Iterator

from hosts import Host, Network

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000
SOURCE, DESTINATION = slice(12, 16), slice(16, 20)  # in an IPv4 header


def plug_in(host: Host) -> int:
    fd = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(fd, TUNSETIFF, struct.pack("16sH", b"wire", IFF_TUN | IFF_NO_PI))
    subprocess.run(["ip", "link", "set", "wire", "netns", str(host.init)], check=True)
    host.sh(f"ip link set wire mtu 9000 up; ip route add 192.0.2.0/25 dev wire src {host.ipv4}")
    return fd


def carry(wires: dict[bytes, int], round_trip_s: dict[bytes, float]) -> None:
    under_way: list[tuple[float, int, bytes]] = []
    serials = itertools.count()
    while True:
        wait_s = max(under_way[0][0] - time.monotonic(), 0) if under_way else None
        for fd in select.select(list(wires.values()), [], [], wait_s)[0]:
            packet = os.read(fd, 1 << 16)
            if packet[SOURCE] in wires and packet[DESTINATION] in wires:
                delay_s = max(round_trip_s[packet[SOURCE]], round_trip_s[packet[DESTINATION]]) / 2
                heapq.heappush(under_way, (time.monotonic() + delay_s, next(serials), packet))
        while under_way and under_way[0][0] <= time.monotonic():
            packet = heapq.heappop(under_way)[2]
            os.write(wires[packet[DESTINATION]], packet)


@contextlib.contextmanager
def delaying(network: Network, round_trip_ms: dict[str, float]) -> Iterator[None]:
    """Between two hosts, the longer of their two round trips counts."""
    hosts = {socket.inet_aton(host.ipv4): host for host in network.hosts.values()}
    wires = {address: plug_in(host) for address, host in hosts.items()}
    carrier = multiprocessing.Process(target=carry, args=[
        wires, {address: round_trip_ms[host.name] / 1000 for address, host in hosts.items()}])
    carrier.start()
    try:
        yield
    finally:
        carrier.kill()
        carrier.join()
        for fd in wires.values():
            os.close(fd)
