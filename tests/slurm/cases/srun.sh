#!/bin/bash
# shellcheck disable=SC2016,SC2086,SC2012,SC2154
## srun in a job
script 'srun bash -c '\''echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURMD_NODENAME $SLURM_NTASKS $PWD'\'' | sort' \
    'srun -N 1 -n 1 printenv SLURM_STEP_NUM_TASKS' 'srun -l -N 2 -n 2 printenv SLURMD_NODENAME | sort' \
    'srun -w n2 -N 1 -n 1 printenv SLURMD_NODENAME' 'srun -o "task.%t" printenv SLURM_PROCID; cat task.*' \
    'echo fed | srun -n 2 cat' 'srun bash -c '\''exit $SLURM_PROCID'\'' 2>/dev/null; echo $?'
finish -w n1,n2 -N 2 --ntasks-per-node 2 job.sh
cat "slurm-$id.out"
## srun and salloc outside a job
KEPT=yes srun -w n1,n2 -N 2 bash -c 'echo $SLURM_PROCID $SLURMD_NODENAME $KEPT $PWD' | sort
srun bash -c 'exit 6'
echo $?
salloc -w n1,n2 -N 2 -n 2 bash -c 'echo $SLURM_JOB_NODELIST $SLURM_TASKS_PER_NODE; srun printenv SLURMD_NODENAME | sort; exit 2'
echo $?
srun -x n1,n2,n4 printenv SLURMD_NODENAME
## immediate
sleeper -N 4 --exclusive
status srun -I true
fails salloc --immediate=1 true
squeue -h -o %T
## each: steps
srun --gres gpu:2 printenv SLURM_STEP_GPUS CUDA_VISIBLE_DEVICES SLURM_GPUS_ON_NODE
srun -N 1 -n 12 -O printenv SLURM_PROCID | sort -n | xargs
srun -N 2-3 printenv SLURM_NNODES
srun -N 1 --exclusive printenv SLURM_CPUS_ON_NODE
srun -n 2 -c 3 printenv SLURM_CPUS_PER_TASK
srun -n 3 -N 1 printenv SLURM_GTIDS
echo fed >in; srun -n 2 -i in cat
echo fed | srun -n 2 -l -i 1 cat
echo fed | srun -i none cat
srun -D / pwd
A=1 B=2 srun --export A /usr/bin/printenv A B
SLURM_NTASKS=2 srun echo twice
SLURM_LABELIO=1 srun echo labelled
srun -J named printenv SLURM_JOB_NAME
salloc -Q -w 'n[1-3]' srun -r 1 -N 1 -n 1 printenv SLURMD_NODENAME
salloc -Q -n 4 -N 1 srun -E -n 1 printenv SLURM_NTASKS
salloc -Q --gpus 1 --mem 1G printenv SLURM_GPUS SLURM_MEM_PER_NODE
fails salloc -Q -n 1 srun -n 2 true
srun -K -n 2 sh -c '[ $SLURM_PROCID = 1 ] || sleep 1000; exit 1' || echo ended
fails srun no-such-program
fails srun
srun -l -w n1 -n 2 echo first : -w n2 echo second | sort
salloc -Q -w n1 : -w n3 -n 2 srun --het-group=0,1 printenv SLURMD_NODENAME | sort
fails salloc -Q srun --het-group=1 true
srun -N 1 --exclusive -c 2 printenv SLURM_PROCID | sort | xargs
salloc -Q -N 1 --mincpus 6 srun -c 2 echo task | xargs
srun -n 2 -N 1 -l -o out.%t echo labelled; cat out.*
srun -n 3 -N 1 -o 1 printenv SLURM_PROCID; ls
greet() { echo hello; }; export -f greet; srun bash -c greet
status srun -w n1 -n 2 sh -c 'exit $((SLURM_PROCID * 3))'
fails srun -K -n 2 -N 1 sh -c '[ $SLURM_PROCID = 1 ] || exec sleep 1000; exit 2'
SLURM_EXIT_ERROR=42 fails srun -c 9 true

## distributions
where() { srun -l "$@" printenv SLURMD_NODENAME | sort -n | cut -d: -f2 | xargs; }
export -f where
salloc -Q -w 'n[1-3]' -n 12 --ntasks-per-node 4 bash -c 'for m in block cyclic plane=2 plane=3 block,pack; do where -n 7 -m $m; done'
where -m arbitrary -w n3,n1,n3,n2 -n 4
srun -m '*:*,nopack' printenv SLURM_DISTRIBUTION
fails srun -m diagonal true
printf "%s\n" n2 n1 >hosts; SLURM_HOSTFILE=$PWD/hosts where

## a program for each task
printf '%s\n' '# tasks' '1,3 echo odd %t %o' "0 echo 'two  words'" '* echo rest %t' >programs
srun -l -n 5 -N 1 --multi-prog programs more | sort

## each task's GPUs
srun -l -w n2 -n 2 --gpus-per-task 1 printenv CUDA_VISIBLE_DEVICES | sort
salloc -Q -w n2 -n 2 --gres gpu:2 bash -c 'srun -n 1 --gres gpu:1 printenv CUDA_VISIBLE_DEVICES SLURM_GPUS_ON_NODE; srun -n 1 printenv CUDA_VISIBLE_DEVICES'
fails salloc -Q -w n2 --gres gpu:1 srun --gres gpu:2 true
fails salloc -Q --mem 100 srun --mem 200 true

## a step's share
salloc -Q -N 1 -n 4 bash -c 'for o in --exact -c2 --overlap; do srun -n 1 $o printenv SLURM_CPUS_ON_NODE; done'

## steps in the accounts
script 'srun true' 'srun -n 1 -N 1 -J named sh -c "exit 3"' 'srun -n 1 -N 1 --exact sh -c "kill -9 \$\$"' true
finish -w n1,n2 -N 2 -n 4 job.sh
booked COMPLETED
sacct -P -j "$id" -o jobid,jobname,state,exitcode,ntasks,nnodes,nodelist,alloccpus
sacct -nP -j "$id.1" -o jobid

## steps that run
script 'srun -t 5 -J held sh -c "touch up; exec sleep 100"'
submit -w n1,n2 -N 2 job.sh
appears up
squeue -s -o '%i %j %P %u %l %N %A'
scontrol show step "$id.0" | grep -oE '(StepId|TimeLimit|State|NodeList|Nodes|CPUs|Tasks|Name)=[^ ]*' | xargs
sattach --layout "$id.0"

## a task's prolog
printf '%s\n' '#!/bin/sh' 'echo export A=1' 'echo unset B' 'echo print said' 'echo noise' >prolog
chmod +x prolog
B=2 srun --task-prolog "$PWD/prolog" sh -c 'echo "$A/$B"'

## one file for all tasks
echo old >out
srun -N 2 -l -o out sh -c 'echo out; echo err >&2'
sort out
