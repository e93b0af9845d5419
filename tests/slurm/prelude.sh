#!/bin/bash
# These lines come before each case.
# shellcheck disable=SC2016,SC2034
submit() { id=$(sbatch --parsable "$@"); }
status() { "$@" 2>&1; echo "status $?"; }
fails() { "$@" >/dev/null 2>&1 && echo "accepted: $*" || echo "status $?"; }
await() { until [ "$(squeue -h -t all -j "$id" -o %T | sort -u)" = "$1" ]; do sleep 0.02; done; }
drain() { while [ -n "$(squeue -h "$@")" ]; do sleep 0.02; done; }
finish() { submit "$@" && drain -j "$id"; }
script() { printf '%s\n' '#!/bin/bash' "$@" >job.sh; }
sleeper() { submit "$@" --wrap 'touch "$SLURM_JOB_ID.up"; exec sleep 100' && appears "$id.up"; }
appears() { until [ -e "$1" ]; do sleep 0.02; done; }
reason() { until squeue -h -j "$id" -o %r | grep -v '^None$'; do sleep 0.02; done; }
record() { scontrol -o show job "$id" | grep -oE "\b($1)=[^ ]*" | xargs; }
as() { setpriv --reuid "$1" --regid "$(id -g "$1")" --clear-groups "${@:2}"; }

# Slurm counts the CPUs in use only when it is asked of all nodes.
counted() { until sinfo -hN -o '%N %C' | grep -q "^$1 $2/"; do sleep 0.05; done; }

# Slurm's database hears of a job some time after its controller.
booked() { until sacct -nXP -j "$id" -o partition,state | grep -qE "^[a-z]+\|($1)"; do sleep 0.05; done; }

# What a job with these options prints of the variables that match $1.
told() {
    finish "${@:2}" -o out --wrap "printenv | grep -E '^($1)=' | sort" 2>/dev/null || echo refused >out
    xargs -0 printf %s <out
}

# The same as one line, for its size, with what it is counted as.
shape() {
    local names='JOB_NUM_NODES|JOB_CPUS_PER_NODE|N?TASKS[A-Z_]*|CPUS_[A-Z_]*|MEM_PER_[A-Z]*|GPUS[A-Z_]*'
    local report="printenv | sed -nE 's/^SLURM_(($names)=)/\1/p' | sort; squeue -h -j \$SLURM_JOB_ID -O tres-alloc:0"
    finish "$@" -o out --wrap "$report" 2>/dev/null || echo refused >out
    xargs <out
}

# Those fields of scontrol's record, for a job that is held.
held() { if submit -H "${@:2}" --wrap true 2>/dev/null; then record "$1"; else echo refused; fi; }

# The same after a change.
updated() {
    submit -H -t 20 --wrap true
    scontrol update JobId="$id" "${@:2}" >/dev/null 2>&1 || echo refused
    record "$1"
}

manage() { sacctmgr -i "$@" >/dev/null 2>&1 || echo "refused: $*"; }

# Why a job of two nodes waits once that limit is set, which is then taken away again.
blocked_by() {
    manage modify "$1" "$2" set "$3"
    submit -N 2 -t 10 --gres gpu:1 --wrap true 2>/dev/null
    echo "$3 $(reason)"
    scancel "$id"
    manage modify "$1" "$2" set "${3%=*}=-1"
}

clear_accounts() {
    sacctmgr -i delete user nobody,daemon,bin
    for account in $(sacctmgr -nP show assoc tree format=account | tac | grep -v '^root$'); do
        sacctmgr -i delete account "$account"
    done
    sacctmgr -nP show qos format=name | grep -v '^normal$' | xargs -rn1 sacctmgr -i delete qos
} >/dev/null 2>&1

variables='printenv | grep -E "^SLURM_(JOB_?ID|JOB_(NAME|NODELIST|NUM_NODES|CPUS_PER_NODE|PARTITION|USER|ACCOUNT)|NODELIST|NNODES|NTASKS|NPROCS|NTASKS_PER_NODE|TASKS_PER_NODE|CPUS_(ON_NODE|PER_TASK)|MEM_PER_CPU|SUBMIT_DIR|CLUSTER_NAME|PROCID|LOCALID|NODEID|ARRAY_[A-Z_]*)=|^SLURMD_NODENAME=" | sort'
trap 'squeue -h -o %F | xargs -r scancel; drain' EXIT
