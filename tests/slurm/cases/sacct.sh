#!/bin/bash
# shellcheck disable=SC2016,SC2086,SC2012,SC2154
## a job that has failed
finish -J failing -A physics -w n2 -N 1 -n 2 --mem 1G -t 10 --gres gpu:1 --comment note --wrap 'exit 3'
booked FAILED
sacct -j $id
sacct -j $id -b
sacct -j $id -p -o jobid,state,exitcode
sacct -j $id -P -n --delimiter=, -o jobidraw,nnodes,nodelist,reqmem --units=M
sacct -j $id -X -o jobid%-8,jobname%4,Part,alloctres%50
## every field of a job
finish -J 'done' -w n2 -N 1 -n 2 --mem 1G -t 10 --gres gpu:1 -C ib --comment note --wrap true
booked COMPLETED
paste -d = <(sacct -X -P -j $id -o ALL | head -1 | tr '|' '\n') <(sacct -X -P -n -j $id -o ALL | tr '|' '\n') |
    sed -E 's/^(DBIndex|Priority|Flags|[A-Za-z]*CPU|ElapsedRaw|CPUTimeRAW|ResvCPURAW|ReservedRaw)=.*/\1/; s/^(MaxRSS)=.+/\1=some/'
## how jobs have ended
sleeper
scancel $id
booked CANCELLED
sacct -X -n -P -j $id -o state,exitcode
finish --wrap 'kill -KILL $$'
booked 'FAILED|CANCELLED'
sacct -X -n -P -j $id -o state,exitcode
submit -b now+1hour --wrap true
scancel $id
booked CANCELLED
sacct -n -P -j $id -o state,exitcode,nodelist,start,alloccpus
## the elements of an array
finish -a 1-3 --wrap 'exit $((SLURM_ARRAY_TASK_ID == 2))'
until [ "$(sacct -nX -j $id -o partition,state | grep -cE 'workq +(COMPLETED|FAILED)')" = 3 ]; do sleep 0.05; done
sacct -X -P -j $id -o jobid,state
sacct -n -P -j "${id}_2" -o jobid,exitcode
## filters of sacct
finish -J left -A physics -w n1 -p short --wrap true
first=$id
booked COMPLETED
finish -J right -A biology -w n2 -n 2 --wrap false
booked FAILED
for filter in -Aphysics -rshort --name=right -Nn2 -unobody -uroot '-sF -Enow' '-sCD -Enow' -I2 -i1 -a; do
    echo "$filter: $(sacct -nX -j $first,$id -S now-1hour -o jobname $filter | xargs)"
done
sacct -nX -S 2001-01-01 -E 2001-01-02
## accounts as JSON
finish -J counted -w n1 --wrap 'exit 2'
booked FAILED
sacct --json -j $id | python3 -c '
import json, sys
job = next(job for job in json.load(sys.stdin)["jobs"] if job["name"] == "counted")
for name in "job_id name nodes partition user cluster".split():
    print(name, repr(job[name]))
print(job["state"]["current"], job["exit_code"]["status"], job["required"]["CPUs"], sorted(job["time"]))'
## each: mistakes of sacct
fails sacct -o nothing
fails sacct -s sideways
fails sacct -S never
fails sacct -j x
sacct -n -j 999999
sacct -e | xargs -n 12
