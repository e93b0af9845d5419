"""Measure the parts that are named, or all, and report on them with those measured before."""

import argparse
import os

import ceiling
import charts
import distance
import failover
import limits
import national
import neighbours
import peer
import scale
import soak
import steps
import targets
import versus
from figures import Figures

PARTS = {"versus": versus.run, "failover": failover.run, "busy": failover.run_busy,
         "scale": scale.run, "neighbours": neighbours.run, "limits": limits.run,
         "soak": soak.run, "steps": steps.run, "many-steps": steps.run_many,
         "wide-steps": steps.run_wide, "records": national.run_records,
         "distance": distance.run, "ceiling": ceiling.run}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("this needs root, for a network of its own and for other users' jobs")

    peer.download(peer.PACKAGES)  # before the first cluster takes this process off the network
    figures = Figures()
    for name in options.parts:
        print(name, flush=True)
        PARTS[name](figures, options.rounds)
    print("\nMedians, with their least and most:")
    for name, figure in figures.items():
        print(name, *(f"\n  {each:44} {figure.tell(each)}" for each in figure.samples))
    print()
    charts.draw(figures)
    return not targets.check(figures)


if __name__ == "__main__":
    raise SystemExit(main())
