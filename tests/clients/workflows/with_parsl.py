import sys

import parsl
import parsl.providers
from parsl.executors import HighThroughputExecutor

from squares import HERE, square

provider = getattr(parsl.providers, sys.argv[1])(
    max_blocks=2, worker_init=f"export PYTHONPATH={HERE} PATH={sys.prefix}/bin:$PATH")
executor = HighThroughputExecutor(
    address="127.0.0.1", max_workers_per_node=1, provider=provider,
    interchange_launch_cmd=[sys.executable, f"{sys.prefix}/bin/interchange.py"])

with parsl.load(parsl.Config(executors=[executor], strategy="none", usage_tracking=0)):
    app = parsl.python_app(square)
    first = [task.result() for task in map(app, range(1, 5))]
    executor.scale_out_facade(1)
    executor.poll_facade()
    (HERE / "sum").write_text(str(sum(first + [task.result() for task in map(app, range(5, 9))])))
