/* format1_starter.c - on its first node, a job that has muster-slurm as its starter becomes its
 * script. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/warning.h"
#include "dialect/slurm/variables.h"

enum {
    CANNOT_RUN = 127,
};

/* The node file has a line for each task. */
static void set_job_variables(void)
{
    int64_t cpus_per_task = number_in("SLURM_CPUS_PER_TASK", 1);
    struct text nodefile = nodefile_text();
    struct layout cpus = {0};
    struct words variables = {0};

    for (char *rest = nodefile.data, *node; (node = strsep(&rest, "\n")) && *node;)
        layout_add(&cpus, node, cpus_per_task);
    add_allocation_variables(
        &variables, &(struct allocated_job){
                        job_variable("PBS_JOBID"), 0, &cpus, {.cpus_per_task = cpus_per_task}});
    add_script_variables(&variables, directory_of(job_variable("PBS_NODEFILE")).text);
    set_variables(&variables);
    set_node_variables(false);
    layout_free(&cpus);
    text_free(&nodefile);
}

int start_script(char **argv)
{
    int script = open(*argv, O_RDONLY | O_CLOEXEC);
    uint8_t beginning[4096];
    ssize_t count = read(script, beginning, sizeof beginning);
    struct words command = {0};

    split_shebang((struct bytes){beginning, count > 0 ? (size_t)count : 0}, &command);
    if (command.count == 0)
        fatal(CANNOT_RUN, "%s does not begin with #!", *argv);
    for (; *argv; argv++)
        words_add(&command, copy_string(*argv));
    set_job_variables();
    start_format1_warning_clock();
    arrange_warning(format1_warning(true));
    execv(command.all[0], command.all);
    fatal(CANNOT_RUN, "cannot run %s: %m", command.all[0]);
}
