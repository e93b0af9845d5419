import sys

import dask_jobqueue
from distributed import Client

from squares import HERE, square

with getattr(dask_jobqueue, sys.argv[1])(
        cores=1, memory="1GB", log_directory="logs",
        job_script_prologue=[f"export PYTHONPATH={HERE}"],
        scheduler_options={"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
) as cluster, Client(cluster) as client:
    cluster.scale(jobs=1)
    first = client.gather(client.map(square, range(1, 5)))
    cluster.scale(jobs=2)
    client.wait_for_workers(2)
    (HERE / "sum").write_text(str(sum(first + client.gather(client.map(square, range(5, 9))))))
