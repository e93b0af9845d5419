"""The faults. Each is a generator: it does its harm, yields while that lasts, and then mends it."""

import random
import signal
from typing import Callable, Iterator

from cluster import wait_for
from hosts import Host
from testbed import PRELOAD, Testbed

Fault = Iterator[None]
NEMESES: dict[str, Callable[[Testbed, random.Random], Fault]] = {}


def nemesis(fault: Callable[[Testbed, random.Random], Fault]) -> None:
    NEMESES[fault.__name__.replace("_", "-")] = fault


def leader(bed: Testbed, chance: random.Random) -> Host:
    name = bed.admin.status()["leader"]
    return bed.network[name] if name else chance.choice(bed.heads)


def victim(bed: Testbed, chance: random.Random) -> Host:
    return leader(bed, chance) if chance.random() < 0.7 else chance.choice(bed.heads)


def is_whole(bed: Testbed) -> bool:
    status = bed.admin.status()
    fit = [head for head in status["heads"] if head["reachable"] and head["voter"]
           and head["role"] != "joining" and "trouble" not in head]
    return bool(status["leader"]) and len(fit) == len(bed.heads)


def sever(one: list[Host], other: list[Host], both_ways: bool = True) -> Fault:
    for host in one:
        host.drop_from(*other)
    for host in other if both_ways else []:
        host.drop_from(*one)
    yield
    for host in one + other:
        host.heal()


def without(hosts: list[Host], *absent: Host) -> list[Host]:
    return [host for host in hosts if host not in absent]


def take_down(bed: Testbed, *hosts: Host, meanwhile: str = "true") -> Fault:
    bed.kill(*hosts)
    for host in hosts:
        host.sh(meanwhile)
    yield
    for host in hosts:
        bed.start(host)


@nemesis
def kill(bed: Testbed, chance: random.Random) -> Fault:
    return take_down(bed, victim(bed, chance))


@nemesis
def freeze(bed: Testbed, chance: random.Random) -> Fault:
    host = victim(bed, chance)
    bed.signal(host, signal.SIGSTOP)
    yield
    bed.signal(host, signal.SIGCONT)


@nemesis
def unseen_kill(bed: Testbed, chance: random.Random) -> Fault:
    """Those who have calls under way sleep through a failover, and find its answers waiting."""
    target = leader(bed, chance)
    for host in bed.callers:
        bed.signal(host, signal.SIGSTOP)
    yield from take_down(bed, target)
    for host in bed.callers:
        bed.signal(host, signal.SIGCONT)


@nemesis
def leader_alone(bed: Testbed, chance: random.Random) -> Fault:
    """One login host stays with it, and so hears of no other leader."""
    side = [leader(bed, chance), bed.logins[1]]
    return sever(side, without(list(bed.network.hosts.values()), *side))


@nemesis
def halves(bed: Testbed, chance: random.Random) -> Fault:
    side = chance.sample(bed.heads, len(bed.heads) // 2) + [chance.choice(bed.nodes), bed.logins[1]]
    return sever(side, without(list(bed.network.hosts.values()), *side))


@nemesis
def bridge(bed: Testbed, chance: random.Random) -> Fault:
    """One head alone hears both sides."""
    rest = chance.sample(bed.heads, len(bed.heads) - 1)
    return sever(rest[::2], rest[1::2])


@nemesis
def one_way(bed: Testbed, chance: random.Random) -> Fault:
    host = victim(bed, chance)
    sides = [[host], without(bed.heads, host)]
    chance.shuffle(sides)
    return sever(sides[0], sides[1], both_ways=False)


@nemesis
def heads_from_nodes(bed: Testbed, chance: random.Random) -> Fault:
    return sever(bed.heads, bed.nodes)


@nemesis
def packet_loss(bed: Testbed, chance: random.Random) -> Fault:
    for host in bed.heads:
        host.run("nft", "table inet loss { chain in { type filter hook input priority 0; "
                        f"iif eth0 numgen random mod 100 < {chance.randint(5, 30)} drop; }}; }}")
    yield
    for host in bed.heads:
        host.heal()


@nemesis
def clock_skew(bed: Testbed, chance: random.Random) -> Fault:
    """It stays skewed, as a clock does; see skewed.c."""
    host = victim(bed, chance)
    skew_s = chance.randint(-3600, 3600)
    host.sh(f"echo {skew_s} > /run/skew.new; mv /run/skew.new /run/skew")
    before, skewed, after = map(int, host.sh(
        f"date +%s; {' '.join(PRELOAD)} date +%s; date +%s").split())
    assert before <= skewed - skew_s <= after, "the clock is not skewed"
    yield


@nemesis
def full_disk(bed: Testbed, chance: random.Random) -> Fault:
    """Blocks that are written again need no room, so bulky jobs may be needed to feel it."""
    host = victim(bed, chance)
    host.sh("cat /dev/zero > /var/lib/muster/ballast 2>/dev/null || true")
    bed.admin.attempt("qsub", "-h", "-N", f"ballast{chance.random()}", MUSTER_TIMEOUT="1",
                      stdin=f"# {chance.randbytes(150000).hex()}")
    yield
    host.sh("rm -f /var/lib/muster/ballast")
    bed.start(host)


@nemesis
def power_loss(bed: Testbed, chance: random.Random) -> Fault:
    """Whatever was not synced vanishes; see synced.c."""
    hosts = bed.heads if chance.random() < 0.5 else [victim(bed, chance)]
    return take_down(bed, *hosts, meanwhile="""
        for file in /var/lib/muster/state/*.mdb; do
            copy=/var/lib/synced/$(stat -c %i "$file" 2>/dev/null) || continue
            if [ -f "$copy" ]; then dd if="$copy" of="$file" conv=notrunc status=none
                truncate -r "$copy" "$file"; else rm "$file"; fi
        done""")


@nemesis
def wipe(bed: Testbed, chance: random.Random) -> Fault:
    """The promises hold while a majority keeps its disks, so only while all others have theirs."""
    if is_whole(bed):
        yield from take_down(bed, victim(bed, chance), meanwhile="rm -r /var/lib/muster/state")


@nemesis
def membership(bed: Testbed, chance: random.Random) -> Fault:
    if not is_whole(bed):
        return
    host = victim(bed, chance)
    bed.admin.run("muster", "head", "remove", host.name)
    yield
    with bed.admin.start("muster", "head", "add", host.name, "--address", host.ipv4) as adding:
        assert adding.stdout and "is listed" in adding.stdout.readline()


@nemesis
def agent_restart(bed: Testbed, chance: random.Random) -> Fault:
    return take_down(bed, chance.choice(bed.nodes + bed.logins[1:]))


@nemesis
def sick_node(bed: Testbed, chance: random.Random) -> Fault:
    """It lasts until the node has noticed: a fault that no probe finds is taken for the job's.
    Under format 1 they all are."""
    if not bed.is_upgraded():
        return
    node = chance.choice(bed.nodes)
    node.sh("mount -o remount,ro /tmp")
    yield
    wait_for(lambda: "cannot launch" in bed.admin.attempt("pbsnodes", node.name).stdout,
             "the node to leave service")
    node.sh("mount -o remount,rw /tmp")
    wait_for(lambda: "cannot launch" not in bed.admin.run("pbsnodes", node.name), "it to return")


# These wait for the cluster's answer or depend on its being whole, so none starts inside another.
OUTERMOST = {"wipe", "membership", "sick-node"}
