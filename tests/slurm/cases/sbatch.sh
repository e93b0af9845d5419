#!/bin/bash
# shellcheck disable=SC2016,SC2086,SC2012,SC2154
## defaults
script 'echo "$PWD $KEPT $# $2"; umask; echo oops >&2'
line=$(umask 027; KEPT=yes sbatch job.sh one 'two words')
id=${line##* }
echo "$line"
drain
ls
cat "slurm-$id.out"
## variables of a plain job
finish -w n1 --wrap "$variables"
cat "slurm-$id.out"
## variables of a wide job
script '#SBATCH -N 2 --ntasks-per-node=2' '#SBATCH --cpus-per-task 2 # two threads' \
    '#SBATCH --job-name="wide job" --mem-per-cpu=100M' "$variables" '#SBATCH -J late'
finish -w n1,n2 job.sh
cat "slurm-$id.out"
## variables of an array
finish -a 1-5:2 --wrap "$variables | grep ARRAY"
ls
cat "slurm-${id}_3.out"
## names of files
mkdir sub
finish -J name -D sub -o '%x.%u.%j.%%' -e '%8j.err' --wrap 'pwd; echo oops >&2'
ls sub | sed 's/^0*//'
cat sub/name.* "sub/$(printf %08d $id).err"
finish -a 7 -o '%A-%3a' --wrap true
ls
## open modes
for mode in truncate append append; do
    finish -o out --open-mode $mode --wrap "echo $mode"
done
cat out
finish -o out --wrap 'echo last'
cat out
## exports
export A=1 B=2
for what in NONE A,C=3 ALL,B=4; do
    finish -o out --export $what --wrap 'echo "$A/$B/$C"'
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
fails sbatch -c 9 --wrap true
status squeue -j 999999
status scontrol show job 999999
status scancel
## an element has a number that every command takes
submit -a 1-2 --wrap 'echo $SLURM_JOB_ID >$SLURM_ARRAY_TASK_ID.new; mv $SLURM_ARRAY_TASK_ID.new $SLURM_ARRAY_TASK_ID; exec sleep 100'
appears 1
appears 2
own=$(cat 1)
[ $((own % 1000)) -ge 0 ] && [ "$own" != "$(cat 2)" ] && echo distinct
squeue -h -j $own -o '%i %K %T'
scontrol -o show job $own | grep -oE '\bArrayTaskId=[^ ]*'
scontrol update JobId=$own Comment=first
squeue -h -S i -o '%i %k'
scancel $own
squeue -h -t R -S i -o %i
## limits are passed on
ulimit -Ss 65536 -Sn 777
finish -o out --wrap 'ulimit -s; ulimit -n; ulimit -Sn 555; srun sh -c "ulimit -s; ulimit -n"'
cat out
srun sh -c 'ulimit -s; ulimit -n'
finish -o out --propagate=STACK --wrap 'ulimit -s; [ $(ulimit -n) != 777 ] && echo other'
cat out
## input
echo fed >in
finish -i in -o out --wrap cat
cat out
## a trial
sbatch --test-only -w n2 -c 2 --wrap true 2>&1
fails sbatch --test-only -c 9 --wrap true
squeue -h
## a singleton waits for its namesake
sleeper -J twin
first=$id
finish -J other -d singleton --wrap true
submit -J twin -d singleton --wrap true
reason
scancel $first
await COMPLETED
## aftercorr pairs elements
submit -a 1-2 --wrap 'until [ -e go$SLURM_ARRAY_TASK_ID ]; do sleep 0.02; done'
submit -a 1-2 -d aftercorr:$id --wrap 'touch done$SLURM_ARRAY_TASK_ID'
touch go2
appears done2
ls done*
touch go1
appears done1
## either dependency will do
submit -H --wrap true
never=$id
sleeper
first=$id
submit -d "afterok:$never?afterany:$first" --wrap true
squeue -h -j $id -o %E
scancel $first
await COMPLETED
## a dependency that cannot hold
submit -H --wrap false
first=$id
submit -d afterok:$first --kill-on-invalid-dep=no --wrap true
stays=$id
submit -d afterok:$first --kill-on-invalid-dep=yes --wrap true
scontrol release $first
await CANCELLED
until squeue -h -j $stays -o '%T %r %E' | grep Never; do sleep 0.02; done
## the first partition that can start it
scontrol update PartitionName=short State=DOWN
finish -p short,workq -t 5 -o out --wrap 'echo $SLURM_JOB_PARTITION'
scontrol update PartitionName=short State=UP
cat out
## parsable with a cluster
sbatch -H --parsable -M muster --wrap true
sbatch -H -M muster --wrap true
## a heterogeneous job
script '#SBATCH -N 1 -c 2 -w n1' '#SBATCH hetjob' '#SBATCH -N 2 --ntasks-per-node 2 -w n2,n3 --gres=gpu:1' \
    'printenv | grep -E "^SLURM_(HET_SIZE|(JOB_(NODELIST|NUM_NODES|CPUS_PER_NODE)|NTASKS|CPUS_PER_TASK|TASKS_PER_NODE)(_HET_GROUP_.)?)=" | sort' \
    'srun printenv SLURMD_NODENAME' 'srun --het-group=1 printenv SLURMD_NODENAME | sort'
submit -o out job.sh
drain
cat out
## lines for PBS
script '#PBS -N moved -A physics' '#PBS -l nodes=2:ppn=3,walltime=01:30:00' '#PBS -l mem=2gb -m be -M a@b -h'
submit job.sh
record 'JobName|NumNodes|NumTasks|TimeLimit|MinMemoryNode|Mail[A-Za-z]*|Reason'
script '#PBS -l select=2:ncpus=4:mpiprocs=2 -q short' '#PBS -J 1-3'
submit -H job.sh
record 'NumNodes|CPUs/Task|NtasksPerN:B:S:C|Partition|ArrayTaskId'
submit -H --ignore-pbs job.sh
record Partition
## lines for LSF
script '#BSUB -J moved -n 3 -W 20' '#BSUB -q short -M 2048'
submit -H job.sh
record 'JobName|NumTasks|TimeLimit|Partition|MinMemoryCPU'
## a limit shrinks to meet a deadline
sleeper --deadline now+1hour --time-min 20 -t 120
record 'TimeLimit|TimeMin' | sed -E 's/00:59:..|01:00:00/an hour/'
## each: what a job is told
told 'SLURM_(JOB_GPUS|GPUS_ON_NODE)|CUDA_VISIBLE_DEVICES|ROCR_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL' --gres=gpu:2
told 'SLURM_JOB_GPUS|SLURMD_NODENAME' --gres=gpu:v100:1
told 'SLURM_JOB_GPUS|SLURM_GPUS_ON_NODE' -N 1
told SLURM_JOB_NODELIST -C 'ib&slow'
told SLURM_JOB_NODELIST -C 'fast|slow' -N 4
told SLURM_JOB_NODELIST -C 'fast' -N 2
told SLURM_JOB_NODELIST -C '[fast|slow]' -N 2 -x n1
told SLURM_JOB_NODELIST -C '(ib&slow)|fast' -N 3
told SLURM_JOB_NODELIST -C 'fast*1' -N 4
told SLURM_JOB_NODELIST -C nothing
told SLURM_JOB_NODELIST -C 'fast|nothing' -N 2
told SLURM_JOB_NODELIST -C fast -N 3
told SLURM_JOB_NODELIST --prefer fast -N 2
told SLURM_JOB_NODELIST -x 'n[1-3]'
told SLURM_JOB_NODELIST -w 'n[2,4]'
told SLURM_JOB_NODELIST -w n9
told SLURM_JOB_NODELIST -w n1 -x n1
told SLURM_JOB_PARTITION -p short
told SLURM_JOB_PARTITION -p short,workq -t 60
told SLURM_JOB_PARTITION -p short -t 60
told SLURM_JOB_ACCOUNT -A physics
told SLURM_JOB_DEPENDENCY -d singleton
told SLURM_JOB_LICENSES -L matlab:2
told SLURM_JOB_QOS -N 1
told SLURM_EXPORT_ENV --export NONE
told 'HOME|USER|LOGNAME' --export NONE
told SLURM_OPEN_MODE --open-mode append
told SLURM_OVERCOMMIT -O -n 20 -N 1
told SLURM_DISTRIBUTION -m cyclic
told 'SLURM_(PRIO_PROCESS|GTIDS|NODE_ALIASES|JOB_[UG]ID|TOPOLOGY_ADDR_PATTERN)' -N 1
SBATCH_EXCLUSIVE='' told SLURM_CPUS_ON_NODE -N 1
SBATCH_GRES=gpu:2 told SLURM_GPUS_ON_NODE -N 1
SBATCH_GPUS=2 told SLURM_GPUS_ON_NODE -N 1
SBATCH_GPUS_PER_NODE=2 told SLURM_GPUS_ON_NODE -N 1
SBATCH_MEM_PER_NODE=2G told 'SLURM_MEM_[A-Z_]*' -N 1
SBATCH_MEM_PER_NODE=2G told 'SLURM_MEM_[A-Z_]*' --mem-per-cpu 500
SBATCH_CONSTRAINT='ib&slow' told SLURM_JOB_NODELIST -N 1
SBATCH_PARTITION=short told SLURM_JOB_PARTITION -N 1
SBATCH_OVERCOMMIT=1 told SLURM_CPUS_ON_NODE -N 1 -n 4
SBATCH_EXPORT=NONE A=1 told 'A|SLURM_EXPORT_ENV' -N 1
## each: what is recorded of options
held TimeLimit -t 0
held TimeLimit -t UNLIMITED
held TimeLimit -t 0:01
held TimeLimit -t 1-0
held TimeLimit -p short
held TimeLimit -t 1:2:3:4
held Partition -p workq,short
held Nice --nice
held Nice --nice=7
held Requeue --no-requeue
held Comment --comment a=b
held Features -C 'ib&(fast|slow)'
held MinTmpDiskNode --tmp 2G
held MinTmpDiskNode --tmp 20G
held Licenses -L matlab
held Licenses -L matlab:3
held Licenses -L fortran
held 'Mail[A-Za-z]*' --mail-type=END,FAIL --mail-user=a@b
held 'Deadline' --deadline 2099-01-01T00:00:00 -t 5
held 'Deadline' --deadline 2001-01-01T00:00:00 -t 5
held 'Std[A-Za-z]*' -o o.%j -e /dev/null -i in
held 'Req[NL][A-Za-z]*|ExcNodeList' -w 'n[1-2]' -x n4
held 'Num[A-Za-z]*' -N 2-4
held 'Num[A-Za-z]*|MinCPUsNode|CPUs/Task' -n 6 -c 2
held 'MinMem[A-Za-z]*' --mem 0
held 'MinMem[A-Za-z]*' --mem-per-cpu 1g
held 'TresPer[A-Za-z]*' --gres gpu:a100:2
held 'TresPer[A-Za-z]*' --gpus 3
held 'TresPer[A-Za-z]*' --gpus-per-task 1 -n 2
held '[A-Za-z]*PerTres' --gpus 1 --cpus-per-gpu 2 --mem-per-gpu 1G
held 'OverSubscribe' --exclusive
held 'ArrayTask[A-Za-z]*' -a 1,3,5-9%2
held 'ArrayTaskId' -a 0-15:4
held 'ArrayTaskId' -a 5-1
held 'ArrayTaskId' -a x
held 'Dependency' -d afterok:999999
held 'Dependency' -d whenever:1
held 'JobName' -J 'a;b$c'
held 'WorkDir' -D /tmp
held 'JobName' --job=short --ntasks-per-n=1
held 'JobName' --nt 2
held 'JobName' --bb 'capacity=1'
held 'JobName' --reservation none
held 'JobName' --signal B:USR1@90 -t 5
held 'JobName' --signal NOSUCH
held 'JobName' --hint nomultithread
held 'JobName' --hint sideways
held 'JobName' --open-mode sideways
held 'JobName' --mem 1G --mem-per-cpu 1G
held 'JobName' -N 0
held 'JobName' -n -1
held 'JobName' -N 3-2
held 'JobName' --gres gpu:
held 'JobName' --gres craynetwork:0
held 'JobName' -b now+2hours --deadline now+1hour
held EligibleTime -b 'noon-tomorrow' | cut -c 24-
held EligibleTime -b 'tomorrow-teatime' | cut -c 24-
held EligibleTime -b '11:30PM' | cut -c 24-
held EligibleTime -b '2099-02-03T04' | cut -c 24-
held EligibleTime -b '12/31/37-23:59' | cut -c 24-
held EligibleTime -b '2099-02-03T25:00' | cut -c 24-
