#include "dialect/slurm/job_options.h"

#include "base/alloc.h"
#include "base/file.h"
#include "base/units.h"

#define PLACEMENT "muster places and pins a job as a whole"

static const struct option_row rows[] = {
    {"job-name", 'J', VALUE},
    {"partition", 'p', VALUE},
    {"account", 'A', VALUE},
    {"time", 't', VALUE},
    {"nodes", 'N', VALUE},
    {"ntasks", 'n', VALUE},
    {"cpus-per-task", 'c', VALUE},
    {"ntasks-per-node", 0, VALUE},
    {"tasks-per-node", 0, VALUE, .same_as = "ntasks-per-node"},
    {"mem", 0, VALUE},
    {"mem-per-cpu", 0, VALUE},
    {"gres", 0, VALUE},
    {"gpus", 'G', VALUE},
    {"gpus-per-node", 0, VALUE},
    {"gpus-per-task", 0, VALUE},
    {"constraint", 'C', VALUE},
    {"licenses", 'L', VALUE},
    {"nodelist", 'w', VALUE},
    {"exclude", 'x', VALUE},
    {"exclusive", 0, FLAG},
    {"chdir", 'D', VALUE},
    {"dependency", 'd', VALUE},
    {"begin", 'b', VALUE},
    {"hold", 'H', FLAG},
    {"nice", 0, optional_argument},
    {"signal", 0, VALUE},
    {"mail-type", 0, VALUE},
    {"mail-user", 0, VALUE},
    {"comment", 0, VALUE},
    {"wckey", 0, VALUE},
    {"quiet", 'Q', FLAG},
    {"export", 0, VALUE, "sbatch,srun"},
    {"output", 'o', VALUE, "sbatch,srun"},
    {"error", 'e', VALUE, "sbatch,srun"},
    {"open-mode", 0, VALUE, "sbatch,srun"},
    {"array", 'a', VALUE, "sbatch"},
    {"wrap", 0, VALUE, "sbatch"},
    {"parsable", 0, FLAG, "sbatch"},
    {"wait", 'W', FLAG, "sbatch"},
    {"requeue", 0, FLAG, "sbatch"},
    {"no-requeue", 0, FLAG, "sbatch"},
    {"jobid", 0, VALUE, "srun"},
    {"label", 'l', FLAG, "srun"},
    {"unbuffered", 'u', FLAG, "srun"},
    {"pty", 0, FLAG, "srun"},
    {"overlap", 0, FLAG, "srun"},
    {"exact", 0, FLAG, "srun"},
    {"mpi", 0, VALUE, "srun"},
    {"kill-on-bad-exit", 'K', optional_argument, "srun"},
    {"wait", 'W', VALUE, "srun", "srun waits for all its tasks"},
    {"cpu-bind", 0, VALUE, "srun", PLACEMENT},
    {"distribution", 'm', VALUE, NULL, PLACEMENT},
    {"hint", 0, VALUE, NULL, PLACEMENT},
    {"threads-per-core", 0, VALUE, NULL, PLACEMENT},
    {"ntasks-per-core", 0, VALUE, NULL, PLACEMENT},
    {"qos", 'q', VALUE, NULL, "limits and priority belong to partitions"},
    {"time-min", 0, VALUE, NULL, "a job gets all of its --time"},
    {"get-user-env", 0, optional_argument, "sbatch", "begin the script with #!/bin/bash -l"},
    {"verbose", 'v', FLAG, NULL, "muster why JOB says more"},
};

struct options job_options(const char *command, struct words *warnings)
{
    return (struct options){rows, COUNT(rows), command, warnings};
}

bool given_nodes(const struct options *options, int64_t *least, struct error *error)
{
    char *copy = copy_string(given_or(options, "nodes", ""));
    char *most = copy;

    *least = 0;

    bool valid = !given(options, "nodes") ||
                 (parse_integer(strsep(&most, "-"), 1, MAX_CPUS, least, error) &&
                  (!most || parse_integer(most, *least, MAX_CPUS, &(int64_t){0}, error)));

    free(copy);
    return valid || fail(error, "--nodes: %s", error->text);
}

char *working_directory(const struct options *options, const struct submitter *submitter,
                        struct error *error)
{
    const char *here = submitter->directory;
    const char *there = given(options, "chdir");

    if (!here) {
        error_set(error, "cannot tell the current directory; change to one that exists");
        return NULL;
    }
    return copy_string(there ? path_in(here, there).text : here);
}
