import os

import ipyparallel

from squares import HERE, square


def sum_on_new_engines(numbers: range) -> int:
    with ipyparallel.Cluster(controller="slurm", engines="slurm", n=2, controller_ip="127.0.0.1",
                             profile_dir=str(HERE)) as client:
        return int(sum(client[:].map_sync(square, numbers)))


os.environ["PYTHONPATH"] = str(HERE)
(HERE / "sum").write_text(str(sum_on_new_engines(range(1, 5)) + sum_on_new_engines(range(5, 9))))
