/* scripts.c - in some runs, some jobs have scripts that go through the log in pieces. */
#include <string.h>

#include "model/verbs/script_piece.h"
#include "sim/sim.h"

ProtobufCBinaryData script_of(int64_t submission)
{
    ProtobufCBinaryData script = {0};

    if (sim.seed % 32 == 0 && submission % 4 == 0) {
        script.len = SCRIPT_PIECE_BYTES + (size_t)submission;
        script.data = must(malloc(script.len));
        memset(script.data, (int)submission, script.len);
    }
    return script;
}

void check_script(const Launch *launch)
{
    ProtobufCBinaryData submitted = script_of(strtoll(launch->job->name, NULL, 10));

    if (bytes_compare(bytes_of(submitted), bytes_of(launch->script)) != 0)
        violation("job %s was launched with another script than its own", launch->job_name);
    if (submitted.len)
        cover("large scripts launched");
    free(submitted.data);
}

/* A job of tasks has one CPU for each, and either its agent or a starter runs it as Slurm would. */
void check_tasks(const Launch *launch)
{
    const LaunchedJob *job = launch->job;
    int64_t tasks = 0, ncpus = 0;

    EACH_WORD (variable, bytes_of(launch->environment))
        if (starts_with(variable, "SLURM_NTASKS="))
            tasks = number_after(variable, "=");
    for (size_t i = 0; i < job->n_shares; i++)
        ncpus += job->shares[i]->count * job->shares[i]->ncpus;
    if ((job->dialect == DIALECT__SLURM) + (*job->starter != '\0') != (tasks > 0))
        violation("job %s was launched in the wrong dialect", launch->job_name);
    if (tasks > 0 && ncpus != tasks)
        violation("job %s has other CPUs than tasks", launch->job_name);
    if (tasks > 0)
        cover("jobs of tasks launched");
}
