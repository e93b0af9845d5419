#!/bin/bash
# shellcheck disable=SC2016,SC2086,SC2012,SC2154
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
## whom a signal reaches
cat >catch <<'END'
trap 'echo $1 >>got' USR1
trap 'echo $1 >>over; exit' USR2
touch $1.up
while :; do sleep 0.02 & wait; done
END
script 'srun bash catch step &' '. catch script'
submit job.sh
appears step.up
appears script.up
scancel -s USR1 $id
appears got
scancel -b -s USR2 $id
drain
cat got over
## one step is cancelled
script 'srun sh -c "touch up; exec sleep 100"' 'echo "went on after $?"'
submit -o out job.sh
appears up
scancel -u nobody $id.0
await COMPLETED
grep went out
## a name is taken as it is written
for name in run Run running; do submit -H -J $name --wrap true; done
scancel -n run
squeue -h -S i -o %j
## filters hold together
submit -H -J a -p short -A physics --wrap true
submit -H -J b -p short -A biology --wrap true
sleeper -J c -w n2 -A physics
scancel -p short -A physics
squeue -h -S i -o %j | xargs
scancel -w n2
await CANCELLED
drain -n c
echo n | scancel -i -n b >/dev/null
squeue -h -o %j
scancel --me
drain
## each: mistakes
fails scancel x
fails scancel -s NOSUCH 999999
fails scancel 999999
fails scancel -t sideways
fails scancel -n nothing
