"""peers.py TOOL: runs the commands of stages.json on Slurm. Each stage waits for the whole of the one before."""

import json
import subprocess
import sys


def shell(command, *_needs):
    subprocess.run(command, shell=True, check=True)


def with_dask(stages):
    from dask_jobqueue import SLURMCluster
    from distributed import Client

    scheduler = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    worker = ["--host 127.0.0.1", "--no-dashboard"]
    with SLURMCluster(cores=2, processes=1, memory="2GB", scheduler_options=scheduler, worker_extra_args=worker) as slurm:
        with Client(slurm) as client:
            slurm.scale(jobs=1)
            last = []
            for stage in stages:
                last = client.map(shell, stage) if not last else [client.submit(shell, one, last) for one in stage]
            client.gather(last)


def with_parsl(stages):
    import parsl
    from parsl.executors import HighThroughputExecutor
    from parsl.providers import SlurmProvider

    @parsl.bash_app
    def task(command, inputs=()):
        return command

    provider = SlurmProvider(cores_per_node=2, exclusive=False)
    executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=2, provider=provider)
    with parsl.load(parsl.Config(executors=[executor], usage_tracking=0, strategy_period=0.5, initialize_logging=False)):
        last = []
        for stage in stages:
            last = [task(one, inputs=last) for one in stage]
        for future in last:
            future.result()


def with_submitit(stages):
    from submitit import SlurmExecutor
    from submitit.helpers import CommandFunction

    after = {}
    for stage in stages:
        executor = SlurmExecutor("submitit")
        executor.update_parameters(time=5, **after)
        with executor.batch():
            jobs = [executor.submit(CommandFunction(["sh", "-c", one], verbose=False)) for one in stage]
        after = {"dependency": "afterok:" + jobs[0].job_id.split("_")[0]}
    jobs[-1].result()


if __name__ == "__main__":
    with open("stages.json") as file:
        globals()["with_" + sys.argv[1]](json.load(file))
