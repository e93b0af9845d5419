import submitit

from squares import HERE, square

executor = submitit.SlurmExecutor(folder="logs")
executor.update_parameters(time=10, array_parallelism=2, setup=[f"export PYTHONPATH={HERE}"])
first = [job.result() for job in executor.map_array(square, range(1, 8))]
(HERE / "sum").write_text(str(sum(first) + executor.submit(square, 8).result()))
