"""What the figures should come to."""

from typing import Callable, NamedTuple

from figures import Figures, percentile, show

MILLION = "1 million"


class Target(NamedTuple):
    what: str
    measure: Callable[[Figures], float]
    least: float = 0
    most: float = float("inf")


def median(name: str, condition: str) -> Callable[[Figures], float]:
    return lambda figures: figures[name].median(condition)


def ratio(name: str, over: str, under: str) -> Callable[[Figures], float]:
    return lambda figures: figures[name].median(over) / figures[name].median(under)


def held(name: str) -> Callable[[Figures], float]:
    return lambda figures: max(ratio(name, "muster", "Slurm")(figures) / 3,
                               ratio(name, "muster", "floor")(figures) / 0.8)


def p99(name: str, *conditions: str) -> Callable[[Figures], float]:
    return lambda figures: max(percentile(figures[name].samples[condition], 0.99)
                               for condition in conditions or figures[name].samples)


def total(name: str, *conditions: str) -> Callable[[Figures], float]:
    return lambda figures: sum(sum(figures[name].samples[condition])
                               for condition in conditions or figures[name].samples)


def late_growth(name: str) -> Callable[[Figures], float]:
    """The last quarter's most over the third quarter's, for the daemon where that is largest."""
    return lambda figures: max(max(samples[-5:]) / max(samples[-10:-5])
                               for who, samples in figures[name].samples.items() if who != "agent")


def most(name: str) -> Callable[[Figures], float]:
    """The median of the condition for which that is highest."""
    return lambda figures: max(map(figures[name].median, figures[name].samples))


def steepest_growth(name: str) -> Callable[[Figures], float]:
    """From a tenth of a limit to the limit."""
    return lambda figures: max(
        figures[name].median(condition)
        / figures[name].median(condition.removesuffix("limit") + "a tenth")
        for condition in figures[name].samples if condition.endswith("limit"))


TARGETS = [
    Target("2,000 sbatch, times Slurm", ratio("2,000 sbatch", "muster", "Slurm"), least=10),
    Target("array, times Slurm", ratio("array of 10,000", "muster", "Slurm"), least=10),
    Target("array, times xargs", ratio("array of 10,000", "muster", "xargs"), least=0.5),
    Target("first instruction, ms", median("first instruction", "muster"), most=10),
    Target("first instruction, Slurm's times ours",
           ratio("first instruction", "Slurm", "muster"), least=10),
    *(Target(f"{name}, times the lesser of 3 Slurms and 0.8 of the floor", held(name), least=1)
      for name in ("held, 1 at once", "held, 16 at once")),
    Target("pipelined, jobs/s", median("pipelined", "muster"), least=30000),
    Target("1,000 steps, times Slurm", ratio("1,000 steps", "muster", "Slurm"), least=3),
    *(Target(f"{name}, Slurm's time over ours", ratio(name, "Slurm", "muster"), least=1)
      for name in ("64 MPI ranks", "1 GB of output")),
    Target("a step on 2,000 nodes, s", median("a step's start and end", "2,000 simulated nodes"),
           most=2),
    Target("crash, ms", median("failover after a crash", "muster"), most=100),
    Target("freeze, ms", median("failover after a freeze", "muster"), most=1000),
    Target("lost in crashes", total("lost in a crash", "muster"), most=0),
    Target("lost in freezes", total("lost in a freeze", "muster"), most=0),
    Target("qsub at a million, p99 ms", p99("qsub", MILLION), most=20),
    Target("qstat ID at a million, p99 ms", p99("qstat ID", MILLION), most=20),
    Target("refill at any size, p99 ms", p99("refill"), most=100),
    Target("the same where the first job fits", p99("refill, where the first job fits"), most=100),
    Target("squeue of a million, s", median("squeue of all", MILLION), most=5),
    *(Target(f"{name} at a million, ms", median(name, MILLION), most=20)
      for name in ("squeue -u", "qstat -u")),
    Target("links regained, s", most("links regained"), most=10),
    Target("nodes marked down by a head that had just started", total("nodes marked down"), most=0),
    Target("lost where hosts are apart", total("apart: lost"), most=0),
    Target("crash at a million, times empty", ratio("crash at scale", MILLION, "empty"), most=2),
    Target("freeze at a million, times empty", ratio("freeze at scale", MILLION, "empty"), most=2),
    *(Target(f"{name}, s", median(name, MILLION), most=10)
      for name in ("agents back after a crash", "agents back after a freeze")),
    Target("memory to a waiting job, bytes", median("memory to a waiting job", MILLION), most=1000),
    Target("restart, s", median("restart", MILLION), most=10),
    Target("emptied head, s", median("emptied head", MILLION), most=60),
    Target("a user's month among 10 million, s", median("a user's month in sacct", "10 million"),
           most=1),
    Target("a year's report, s", most("a year's report"), most=1),
    Target("memory with 10 million records, times that with a hundredth",
           ratio("head's memory, with records", "10 million", "100 thousand"), most=1.2),
    Target("elections", total("elections"), most=0),
    Target("hold at a limit, ms", most("at a limit: longest hold"), most=50),
    Target("time at a limit, times that at a tenth", steepest_growth("at a limit: time"), most=15),
    Target("elections at a limit", total("at a limit: elections"), most=0),
    *(Target(f"{name}, late growth", late_growth(name), most=1.1)
      for name in ("soak: memory", "soak: disk", "soak: descriptors")),
]


def check(figures: Figures) -> bool:
    all_met = True
    for target in TARGETS:
        bound = f"at least {target.least:,}" if target.least else f"at most {target.most:,}"
        try:
            value = target.measure(figures)
        except KeyError:
            print(f"{'':7} {target.what}: not measured")
            continue
        is_met = target.least <= value <= target.most
        print(f"{'met' if is_met else 'MISSED':7} {target.what}: {show(value)}, {bound}")
        all_met &= is_met
    return all_met
