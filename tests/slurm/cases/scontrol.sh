#!/bin/bash
# shellcheck disable=SC2016,SC2086,SC2012,SC2154
## scontrol
scontrol show hostnames 'n[08-10],gpu[1,3],login'
scontrol show hostlist n1,n2,n3,n5,gpu08,gpu09,gpu10,login
submit -H -J before -t 5 -N 2 -w n1,n2 --wrap 'sleep 100'
scontrol update JobId=$id JobName=after TimeLimit=1:00:00 Comment=noted
fields='(JobName|JobState|Reason|TimeLimit|Partition|NumCPUs|WorkDir|StdOut|Comment|Restarts|ExitCode|Requeue)'
scontrol show job $id | grep -oE "\b$fields=[^ ]*"
scontrol release $id
await RUNNING
scontrol -o show job $id | grep -oE "\b(JobState|NodeList|BatchHost|NumNodes)=[^ ]*"
scontrol show node n1 | grep -oE '\b(NodeName|CPUAlloc|CPUTot|RealMemory|AllocMem|State|Partitions)=[^ ]*'
scontrol show partition | grep -oE '\b(PartitionName|Default|MaxTime|Nodes|State|TotalCPUs|TotalNodes)=[^ ]*'
scontrol ping | grep -o 'is UP'
## the record of a job
sleeper -J full -w n2 -N 1 -n 2 -t 10 --gres gpu:1 --comment note
scontrol show job $id | sed -E 's/(Priority|AllocNode:Sid)=[^ ]*/\1=/; s/ *$//; /^$/d'
## the record of a node
sleeper -w n2 -c 2 --gres gpu:1
counted n2 2
scontrol show node n2 | grep -vE 'OS=|NodeAddr=|BootTime=|LastBusyTime=' | sed -E 's/(CPULoad|FreeMem)=[^ ]*/\1=/; s/ Arch=[^ ]*//'
## as root: an operator's hold outlasts the owner's release
id=$(as daemon sbatch --parsable -b now+1hour --wrap true)
as nobody scontrol hold $id
squeue -h -o %r
fails as daemon scontrol release $id
squeue -h -o %r
as nobody scontrol release $id
as nobody scontrol uhold $id
squeue -h -o %r
fails as daemon scontrol release $id
## as root: what an owner may not do
id=$(as daemon sbatch --parsable -H -t 10 --wrap true)
fails as daemon scontrol update JobId=$id Nice=-5
fails as daemon scontrol update JobId=$id TimeLimit=5
fails as daemon scontrol update JobId=$id TimeLimit=+10
fails as bin scontrol update JobId=$id Comment=mine
fails as bin scontrol write batch_script $id -
fails as bin scancel $id
fails as daemon scontrol update NodeName=n1 State=DRAIN Reason=none
squeue -h -o '%u %T'
## a node that is set down ends its jobs
sleeper -w n3 --no-requeue
scontrol update NodeName=n3 State=DOWN Reason=fan
await NODE_FAIL
scontrol update NodeName=n3 State=RESUME
until sinfo -h -n n3 -p workq -o %t | grep -x idle; do sleep 0.02; done
## one element is held
submit -a 1-3 -b now+1hour --wrap true
scontrol uhold "${id}_2"
squeue -h -r -t PD -S i -o '%i %r' | grep Held
scontrol release "${id}_2"
squeue -h -r -o %r | grep -c Held
## top
sleeper -N 4 --exclusive
for name in a b c; do submit -J $name --wrap true; done
scontrol top $id
squeue -h -t PD -o %j
## requeuehold
sleeper
scontrol requeuehold $id
await PENDING
record 'Restarts|Priority'
## a running job gets more time
sleeper -t 10
scontrol update JobId=$id TimeLimit=+10
record TimeLimit
scontrol update JobId=$id TimeLimit-=5
record TimeLimit
## the script comes back
script '#SBATCH -H' 'echo "kept as it was"'
submit job.sh
scontrol write batch_script $id
cmp job.sh slurm-$id.sh && scontrol write batch_script $id -
## jobs by name
submit -J picked -b now+1hour --wrap true
scontrol uhold name=picked
scontrol update JobName=picked Comment=found
record 'Reason|Comment'
## suspend and resume
sleeper
scontrol suspend $id
await SUSPENDED
scontrol resume $id
await RUNNING
scontrol wait_job $id 2>&1
## a partition's limits
scontrol update PartitionName=short MaxTime=1:00:00 MaxNodes=2
scontrol -o show partition short | grep -oE '\b(MaxTime|DefaultTime|MaxNodes)=[^ ]*'
held TimeLimit -p short
held TimeLimit -p short -N 3
scontrol update PartitionName=short MaxTime=30 MaxNodes=UNLIMITED
## each: updates
updated TimeLimit TimeLimit=+10
updated TimeLimit TimeLimit=-5
updated TimeLimit TimeLimit=-50
updated TimeLimit TimeLimit=UNLIMITED
updated TimeLimit timelimit=2-0
updated Partition Partition=short
updated Partition Partition=short,workq
updated Partition Partition=nowhere
updated Account Account=physics
updated Nice Nice=50
updated Requeue Requeue=0
updated NumNodes NumNodes=2-3
updated 'NumTasks|NumCPUs' NumTasks=4
updated 'NumCPUs' NumCPUs=6
updated 'CPUs/Task' CPUsPerTask=3
updated 'MinCPUsNode' MinCPUsNode=3
updated 'MinMem[A-Za-z]*' MinMemoryNode=2048
updated 'MinMem[A-Za-z]*' MinMemoryCPU=512
updated 'MinTmpDiskNode' MinTmpDiskNode=1024
updated 'TresPerNode' Gres=gpu:a100:1
updated 'Features' Features=ib
updated 'Features' Features=nothing
updated 'ReqNodeList' ReqNodeList=n3
updated 'ExcNodeList' ExcNodeList='n[1-2]'
updated 'Licenses' Licenses=matlab:2
updated 'StdOut' StdOut=/tmp/other
updated 'WorkDir' WorkDir=/tmp
updated 'Deadline' Deadline=2099-01-01
updated 'Dependency' Dependency=singleton
updated 'Mail[A-Za-z]*' MailUser=a@b MailType=END
updated 'OverSubscribe' OverSubscribe=NO
updated 'JobName' Colour=red
## each: other subcommands
scontrol show partition workq
scontrol show licenses
scontrol show reservation
scontrol show hostlistsorted n10,n2,n1,n3
scontrol show hostnames 'r[1-2]n[01-02]'
SLURM_JOB_NODELIST='n[1-2]' scontrol show hostnames
scontrol show config | grep -E '^(ClusterName|SelectType|SchedulerType|DefMemPerCPU|GresTypes|MpiDefault|EnforcePartLimits) '
status scontrol show node n9
status scontrol show partition nowhere
fails scontrol show colours
fails scontrol dance
fails scontrol hold 999999
fails scontrol update JobId=999999 TimeLimit=1
fails scontrol update NodeName=n9 State=RESUME
fails scontrol update NodeName=n1 State=SIDEWAYS
