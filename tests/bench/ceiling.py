"""Ten million waiting jobs. There is one head, since three would need 64 GiB."""

import national
import rigs
import scale
from figures import Figures
from fleet import Fleet
from rigs import bash, latencies_ms, seconds

NODES = 1000
SIZES = {"1 million": 10**6, "3 million": 3 * 10**6, "10 million": 10**7}


def run(figures: Figures, rounds: int) -> None:
    with rigs.muster("--heads", 1, "--nodes", 0, as_nobody=False) as cluster:
        national.load(cluster)
        with Fleet(cluster, NODES, scale.NCPUS) as fleet:
            fleet.await_plans(cluster.status()["term"])
            for size, waiting in SIZES.items():
                missing = waiting - scale.count(cluster, "Queued")
                figures.add("ceiling: submission", "jobs/s", size,
                            missing / seconds(cluster, f"load mixed {missing} {national.USERS}"))
                figures.add("ceiling: memory", "MB", size, scale.largest_head(cluster) / 1e6)
                figures.add("ceiling: disk", "MB", size,
                            int(bash(cluster, f"du -sm {cluster.directory}/head1").split()[0]))
                with scale.churning(fleet) as refills_ms:
                    figures.add("ceiling: qsub", "ms", size,
                                *latencies_ms(cluster, scale.QSUB, 100 * rounds, 0.01))
                figures.add("ceiling: refill", "ms", size, *refills_ms)
            cluster.kill("head1")
            figures.add("ceiling: restart", "s", size, seconds(
                cluster, f"muster up --dir {cluster.directory} || :; until qstat -B; do :; done"))
