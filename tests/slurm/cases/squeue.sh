#!/bin/bash
# shellcheck disable=SC2016,SC2086,SC2012,SC2154
## squeue
submit -J first -N 4 -n 32 -t 10 --wrap 'sleep 100'
await RUNNING
squeue
squeue -l | tail -n +2
first=$id
submit -J held -H --wrap true
submit -J later --begin now+1hour --wrap true
submit -J follower -d afterok:$first --wrap true
submit -J a-name-that-is-long --wrap true
until squeue -h -j $id -o %r | grep -q Resources; do sleep 0.05; done
squeue -S i -o '%.8j|%4t|%10T|%.3C|%D|%R|%r|%P|%u|%N'
squeue -S -i -t PD -n held,later -O 'name:6,statecompact:.4,reason,numcpus:|'
squeue -h -w n2 -o %j
squeue -h -u root
## squeue and arrays
submit -H -a 1-9%2 --wrap true
squeue -h -o '%i %F %K'
scancel "${id}_[2-7]" "${id}_9"
squeue -h -r -o '%i %K %t'
## every field of a running job
sleeper -J full -A physics -w n2 -N 1 -n 2 -c 2 --mem 1G -t 10 --gres gpu:a100:1 -C ib -L matlab --comment note --tmp 1G
paste -d = <(squeue -o %all | head -1 | tr '|' '\n') <(squeue -h -o %all | tr '|' '\n') | sed 's/ *$//; s/ =/=/; s/^TIME_LEFT=.*/TIME_LEFT/' |
    sed -E 's/^(PRIORITY=.{4}).*/\1/'
## every field of a held job
submit -H -N 2-3 -x n4 --mem-per-cpu 300 --nice=5 --wrap true
paste -d = <(squeue -o %all | head -1 | tr '|' '\n') <(squeue -h -o %all | tr '|' '\n') | sed 's/ *$//; s/ =/=/'
## fields by name
sleeper -J full -w n2 -N 1 -n 2 --ntasks-per-node 2 -t 10 --gpus 1 --cpus-per-gpu 2 --mem-per-gpu 1G -e err
for name in AccrueTime admin_comment ArrayJobID ArrayTaskID BatchFlag BatchHost BoardsPerNode BurstBuffer \
    BurstBufferState Cluster ClusterFeature Container Cores cpus-per-task cpus-per-tres Deadline DelayBoot \
    DerivedEC EligibleTime exit_code GroupID HetJobID HetJobIDSet HetJobOffset JobArrayID MaxCPUs MaxNodes \
    MCSLabel mem-per-tres MinTime Network NTPerBoard NTPerCore NTPerNode NTPerSocket NumTasks Origin OriginRaw \
    PreemptTime Prefer Profile Reboot ReqSwitch Requeue ResizeTime RestartCnt SiblingsActive SiblingsViable \
    Sockets SPerBoard STDERR STDIN STDOUT system_comment Threads tres-alloc tres-bind tres-freq tres-per-job \
    tres-per-node tres-per-socket tres-per-task Wait4Switch; do
    echo "$name: $(squeue -O $name:0 | paste -s -d '|')"
done
## an unknown field fails no listing
submit -H --wrap true
status squeue -h -O jobid:7,nothing,state:8
status squeue -h -o '%i %4 %t'
## filters
sleeper -J one -A physics -p short -w n1 -L matlab
first=$id
submit -H -J two -A biology --wrap true
for filter in -Aphysics -pshort,workq -pworkq -ntwo -tR -tpending -wn1 -Lmatlab --me -unobody -uroot "-j$first,$id"; do
    echo "$filter: $(squeue -h -S i -o %j $filter | xargs)"
done
fails squeue -t sideways
fails squeue -j x
## orders
submit -H -J b -t 3 -n 10 --wrap true
submit -H -J c -t 100 -n 2 --wrap true
submit -H -J a -t 20 -n 3 --wrap true
for order in j -j l -l C -i; do echo "$order: $(squeue -h -o %j -S $order | xargs)"; done
## times as SLURM_TIME_FORMAT says
submit -H -b 2099-03-04T05:06:07 --wrap true
SLURM_TIME_FORMAT='%d.%m.%Y %H' squeue -h -O eligibletime
SLURM_TIME_FORMAT=%s squeue -h -O eligibletime
SQUEUE_FORMAT='%j!' squeue
SQUEUE_FORMAT2='name:6,state' squeue
## JSON
sleeper -J full -w n2 -n 2 --mem 1G -t 10 --gres gpu:1
squeue --json | python3 -c '
import json, sys
job = next(job for job in json.load(sys.stdin)["jobs"] if job["job_state"] == "RUNNING")
for name in """job_id name job_state state_reason partition nodes node_count cpus tasks time_limit user_name batch_flag
        memory_per_node memory_per_cpu array_job_id array_task_id tres_per_node tres_alloc_str exit_code""".split():
    print(name, repr(job[name]))'
## reasons for waiting
sleeper -L matlab:2
submit -L matlab --wrap true
reason
submit -b now+1hour --wrap true
reason
scontrol update PartitionName=short State=DOWN
submit -p short --wrap true
reason
scancel $id
scontrol update PartitionName=short State=UP
## what Open OnDemand asks
sleeper -J sys/dashboard -w n1 -t 10
format=$'\036%a\037%A\037%B\037%c\037%C\037%D\037%e\037%E\037%f\037%F\037%g\037%G\037%h\037%H\037%i\037%I\037%j\037%J\037%k\037%K\037%l\037%m\037%M\037%n\037%N\037%o\037%O\037%P\037%r\037%S\037%t\037%T\037%u\037%U\037%v\037%V\037%w\037%W\037%x\037%X\037%y\037%Y\037%z\037%Z\037%b'
squeue --all --states=all --noconvert -o "$format" -j $id -M muster | tr '\036\037' '>|'
squeue --all --states=all --noconvert --noheader -j $id -O Account:$'\037',JobID:$'\037',StateCompact:$'\037',tres-alloc:$'\037' | tr '\037' '|'
sinfo '-aho %A/%D/%C'
sinfo '-o %G' | sort
sinfo '-ahNO ,nodelist,gres:24,gresused:24' | sed 's/(IDX[^)]*)//g' | tr -s ' ' | sort -u
sinfo -ho $'\036%c\037%N\037%f' | tr '\036\037' '>|' | sort
booked RUNNING
sacct -P --delimiter $'\037' -n --units G --allocations -j $id \
    -o User,Group,JobId,JobName,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,Partition,Submit,Start,End,ReqTRES | tr '\037' '|'
scontrol show part -o | grep -oE '\b(PartitionName|MaxNodes|MaxTime|AllowAccounts|AllowQos|TotalNodes|TRES)=[^ ]*' | xargs
## what batchspawner asks
# It also has --get-user-env, for which Slurm's node must run as root.
script '#SBATCH --output=jupyterhub_%j.log' '#SBATCH --job-name=spawner-jupyterhub' "#SBATCH --chdir=$PWD" \
    '#SBATCH --export=PATH,JUPYTERHUB_API_TOKEN,LD_LIBRARY_PATH,SLURM_CONF' '#SBATCH -w n1' 'set -euo pipefail' \
    "trap 'echo SIGTERM received' TERM" 'srun sh -c "echo \$JUPYTERHUB_API_TOKEN >new; mv new token; exec sleep 100"'
id=$(JUPYTERHUB_API_TOKEN=secret sbatch --parsable <job.sh)
appears token
cat token
squeue -h -j $id -o '%T %B'
scancel $id
drain
squeue -h -j $id -o '%T %B'
