"""One small site, as Slurm and as muster: four nodes of 8 CPUs and 32 GiB, some with GPUs."""

import os
import shutil
import socket
import stat
from pathlib import Path

from cluster import NOBODY, Cluster, wait_for
from peer import PACKAGES, PRIMARY, Slurm

# Job ids begin above it in both, so that they can be told from the other numbers in an answer.
LAST_UNUSED_ID = 70000
FILTER = Path(__file__).with_name("job_submit.lua")

SLURM_SITE = """DefMemPerCPU=1000
GresTypes=gpu
Licenses=matlab:2
MaxArraySize=100001
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={top}/munge/socket
AccountingStorageTRES=gres/gpu
AccountingStoreFlags=job_comment,job_script
DependencyParameters=kill_invalid_depend
EnforcePartLimits=ANY
NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=32768 TmpDisk=10240
NodeName=n1 {here} Port=7001 Features=slow
NodeName=n[2-3] {here} Port=[7002-7003] Gres=gpu:a100:2 Features=ib,fast
NodeName=n4 {here} Port=7004 Gres=gpu:a100:1,gpu:v100:1 Features=ib,slow
PartitionName=short Nodes=n[1-4] MaxTime=30
PartitionName=workq Nodes=n[1-4] Default=YES
"""

SLURM_ACCOUNTS = """AccountingStorageEnforce=associations,limits,qos,safe
JobSubmitPlugins=lua
PreemptType=preempt/qos
PreemptMode=REQUEUE
PriorityType=priority/multifactor
PriorityCalcPeriod=0:1
PriorityWeightAge=1000
PriorityWeightJobSize=4000
PriorityWeightPartition=100
PriorityWeightQOS=10000
"""

MUSTER_ACCOUNTS = """set server require_account = true, job_order = multifactor
set server priority_weight_fairshare = 0, priority_weight_size = 4000, priority_weight_queue = 100
set account root members = root
"""

GRES = """NodeName=n[2-3] Name=gpu Type=a100 File={top}/gpu[0-1]
NodeName=n4 Name=gpu Type=a100 File={top}/gpu0
NodeName=n4 Name=gpu Type=v100 File={top}/gpu1
"""

SLURMDBD = """DbdHost={host}
DbdAddr=127.0.0.1
SlurmUser=nobody
AuthInfo=socket={top}/munge/socket
PluginDir={top}/root/usr/lib/x86_64-linux-gnu/slurm-wlm
PidFile={top}/state/slurmdbd.pid
LogFile={top}/state/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
"""

MUSTER_SITE = """create resource matlab type = long, flag = q
set server resources_available.matlab = 2, managers += nobody
set server default_chunk.pmem = 1000mb
create queue short
set queue short resources_max.walltime = 00:30:00, enabled = true, started = true
set node n1,n2,n3,n4 resources_available.tmp_disk = 10gb
set node n1 resources_available.ngpus = 0, resources_available.features = slow
set node n2,n3 resources_available.gpu_type = a100, resources_available.features = "ib,fast"
set node n4 resources_available.gpu_type = "a100:1,v100:1"
set node n4 resources_available.features = "ib,slow"
"""


class SlurmTwin(Slurm):
    """With slurmdbd and MariaDB. Its GPUs are copies of /dev/null and /dev/zero."""

    packages = [*PACKAGES, "slurmdbd", "slurm-wlm-mysql-plugin", "libmariadb3", "libaio1",
                "liburing2", "libnuma1", "mariadb-server-core", "mariadb-client-core"]
    nodes = ["n1", "n2", "n3", "n4"]
    site = SLURM_SITE

    def __init__(self, with_accounts: bool = False) -> None:
        self.site += SLURM_ACCOUNTS * with_accounts
        super().__init__({"FirstJobId": str(LAST_UNUSED_ID + 1)})
        shutil.copy(FILTER, self.top)
        for name, model in ("gpu0", "/dev/null"), ("gpu1", "/dev/zero"):
            os.mknod(self.top / name, stat.S_IFCHR | 0o666, os.stat(model).st_rdev)
        (self.top / "gres.conf").write_text(GRES.format(top=self.top))
        secret = self.top / "slurmdbd.conf"
        secret.write_text(SLURMDBD.format(top=self.top, host=PRIMARY))
        secret.chmod(0o600)
        os.chown(secret, NOBODY, NOBODY)

    def start_accounting(self) -> None:
        options = ["--no-defaults", f"--basedir={self.top}/root/usr",
                   f"--datadir={self.top}/state/mariadb", f"--tmpdir={self.top}/state"]
        self.run("mariadb-install-db", *options, "--force", uid=NOBODY)
        self.serve("mariadbd", *options, "--skip-grant-tables", "--bind-address=127.0.0.1",
                   f"--socket={self.top}/state/mariadb.socket",
                   "--innodb-flush-log-at-trx-commit=0")
        await_port(3306)
        self.serve("slurmdbd", "-D")
        await_port(6819)


def await_port(port: int) -> None:
    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0
    wait_for(listens, f"a server on port {port}")


def start_muster_twin(cluster: Cluster, with_accounts: bool = False) -> None:
    cluster.share_programs()
    cluster.up("--heads", 1, "--nodes", 4, "--ncpus", 8, "--mem", "32gb", "--ngpus", 2,
               "--sockets", 2)
    cluster.run("qmgr", stdin=MUSTER_SITE)
    burner = cluster.run("sbatch", "--parsable", "-H", "-a", f"1-{LAST_UNUSED_ID}",
                         "--wrap", "true", uid=NOBODY)
    cluster.run("qdel", "-x", f"{burner.strip()}[]")
    if with_accounts:
        cluster.run("qmgr", stdin=MUSTER_ACCOUNTS)
        cluster.run("muster", "filter", "set", FILTER)
