#!/bin/bash
# Each case runs alone, in an empty folder, on two idle nodes of 4 CPUs. What it prints on stdout
# must be the same under both systems. These lines come before each.
# shellcheck disable=SC2016,SC2086,SC2012
submit() { id=$(sbatch --parsable "$@"); }
mask() { sed -E "s/ *\b$id(\b|_)/ ID\1/g; s/[0-9-]{10}T[0-9:]{8}/DATE/g; s/ 0:0[0-9]/ 0:00/"; }
status() { "$@" 2>&1; echo "status $?"; }
fails() { "$@" >/dev/null 2>&1 && echo "accepted: $*" || echo "status $?"; }
await() { until [ "$(squeue -h -t all -j "$id" -o %T | sort -u)" = "$1" ]; do sleep 0.05; done; }
drain() { while [ -n "$(squeue -h)" ]; do sleep 0.05; done; }
script() { printf '%s\n' '#!/bin/bash' "$@" >job.sh; }
variables='printenv | grep -E "^SLURM_(JOB_?ID|JOB_(NAME|NODELIST|NUM_NODES|CPUS_PER_NODE|PARTITION|USER|ACCOUNT)|NODELIST|NNODES|NTASKS|NPROCS|NTASKS_PER_NODE|TASKS_PER_NODE|CPUS_(ON_NODE|PER_TASK)|MEM_PER_CPU|SUBMIT_DIR|CLUSTER_NAME|PROCID|LOCALID|NODEID|ARRAY_[A-Z_]*)=|^SLURMD_NODENAME=" | sort'
trap 'scancel -u "$(id -un)"; drain' EXIT
## defaults
script 'echo "$PWD $KEPT $# $2"; umask; echo oops >&2'
line=$(umask 027; KEPT=yes sbatch job.sh one 'two words')
id=${line##* }
echo "$line" | mask
drain
ls | mask
cat "slurm-$id.out"
## variables of a plain job
submit --wait --wrap "$variables"
mask <"slurm-$id.out"
## variables of a wide job
script '#SBATCH -N 2 --ntasks-per-node=2' '#SBATCH --cpus-per-task 2 # two threads' \
    '#SBATCH --job-name="wide job" --mem-per-cpu=100M' "$variables" '#SBATCH -J late'
submit --wait job.sh
mask <"slurm-$id.out"
## variables of an array
submit --wait -a 1-5:2 --wrap "$variables | grep ARRAY"
ls | mask
mask <"slurm-${id}_3.out"
## names of files
mkdir sub
submit --wait -J name -D sub -o '%x.%u.%j.%%' -e '%8j.err' --wrap 'pwd; echo oops >&2'
ls sub | sed 's/^0*//' | mask
cat sub/name.* "sub/$(printf %08d $id).err"
submit --wait -a 7 -o '%A-%3a' --wrap true
ls | mask
## open modes
for mode in truncate append append; do
    submit --wait -o out --open-mode $mode --wrap "echo $mode"
done
cat out
submit --wait -o out --wrap 'echo last'
cat out
## exports
export A=1 B=2
for what in NONE A,C=3 ALL,B=4; do
    submit --wait -o out --export $what --wrap 'echo "$A/$B/$C"'
    cat out
done
## waiting for the exit status
sbatch -Q --wait --wrap 'exit 3'
echo $?
## the command line overrides the environment and that the script
script '#SBATCH -J script -t 5 --comment=kept'
SBATCH_JOB_NAME=variable SBATCH_TIMELIMIT=6 sbatch -Q -H -t 7 job.sh
squeue -h -o '%j %l %k'
## times and sizes
for time in 5 5:30 1:02:00 2-3 2-3:04 2-3:04:00; do sbatch -Q -H -t $time --wrap true; done
for size in 500 2G 1536M 4096k; do sbatch -Q -H --mem $size --wrap true; done
squeue -h -S i -o '%l %m'
## refusals
echo true >bare.sh
status sbatch bare.sh | grep -oE 'This does not look like a batch script|status.*'
status sbatch missing.sh
status sbatch -p nowhere --wrap true | grep -c -i 'invalid partition name specified'
fails sbatch -t soon --wrap true
fails sbatch --mem lots --wrap true
fails sbatch --no-such-option --wrap true
fails sbatch -c 5 --wrap true
status squeue -j 9999
status scontrol show job 9999
status scancel
## squeue
submit -J first -N 2 -n 8 -t 10 --wrap 'sleep 100'
await RUNNING
squeue | mask
squeue -l | tail -n +2 | mask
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
squeue -h -o '%i %F %K' | mask
scancel "${id}_[2-7]" "${id}_9"
squeue -h -r -o '%i %K %t' | mask
## sinfo
sinfo
submit -w n2 -c 4 --wrap 'sleep 100'
await RUNNING
sinfo | sort
sinfo -s
sinfo -N
sinfo -o '%P %a %l %D %c %m %C %N'
sinfo -h -N -t idle -o '%N %T'
## scontrol
scontrol show hostnames 'n[08-10],gpu[1,3],login'
scontrol show hostlist n1,n2,n3,n5,gpu08,gpu09,gpu10,login
submit -H -J before -t 5 -N 2 --wrap 'sleep 100'
scontrol update JobId=$id JobName=after TimeLimit=1:00:00 Comment=noted
fields='(JobName|JobState|Reason|TimeLimit|Partition|NumCPUs|WorkDir|StdOut|Comment|Restarts|ExitCode|Requeue)'
scontrol show job $id | grep -oE "\b$fields=[^ ]*" | mask
scontrol release $id
await RUNNING
scontrol -o show job $id | grep -oE "\b(JobState|NodeList|BatchHost|NumNodes)=[^ ]*"
scontrol show node n1 | grep -oE '\b(NodeName|CPUAlloc|CPUTot|RealMemory|AllocMem|State|Partitions)=[^ ]*'
scontrol show partition | grep -oE '\b(PartitionName|Default|MaxTime|Nodes|State|TotalCPUs|TotalNodes)=[^ ]*'
scontrol ping | grep -o 'is UP'
## how jobs end
submit --wrap 'exit 4'
await FAILED
scontrol show job $id | grep -oE '\b(Reason|ExitCode)=[^ ]*'
submit --wrap true
await COMPLETED
submit -J doomed --wrap 'sleep 100'
await RUNNING
sbatch -Q -H -J other --wrap true
scancel -t PENDING
squeue -h -o %j
scancel -n doomed
await CANCELLED
## signals
script 'trap "echo got; exit" USR1; touch ready; while :; do sleep 0.05; done'
submit job.sh
until [ -e ready ]; do sleep 0.05; done
scancel -f -s USR1 $id
drain
grep got "slurm-$id.out"
## srun in a job
script 'srun bash -c '\''echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURMD_NODENAME $SLURM_NTASKS $PWD'\'' | sort' \
    'srun -N 1 -n 1 printenv SLURM_STEP_NUM_TASKS' 'srun -l -N 2 -n 2 printenv SLURMD_NODENAME | sort' \
    'srun -w n2 -N 1 -n 1 printenv SLURMD_NODENAME' 'srun -o "task.%t" printenv SLURM_PROCID; cat task.*' \
    'echo fed | srun -n 2 cat' 'srun bash -c '\''exit $SLURM_PROCID'\'' 2>/dev/null; echo $?'
submit --wait -N 2 --ntasks-per-node 2 job.sh
cat "slurm-$id.out"
## srun and salloc outside a job
KEPT=yes srun -N 2 bash -c 'echo $SLURM_PROCID $SLURMD_NODENAME $KEPT $PWD' | sort
srun bash -c 'exit 6'
echo $?
salloc -N 2 -n 2 bash -c 'echo $SLURM_JOB_NODELIST $SLURM_TASKS_PER_NODE; srun printenv SLURMD_NODENAME | sort; exit 2'
echo $?
srun -x n1 printenv SLURMD_NODENAME
