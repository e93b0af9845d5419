/* sattach.c - join the streams of a step that runs. */
#include <unistd.h>

#include "base/alloc.h"
#include "cli/slurm/console.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/step_selection.h"
#include "dialect/slurm/spelling.h"

/* clang-format off */
static const struct option_row rows[] = {
    {"label", 'l', NULL, WORKS, "begin each line with its task's number"},
    {"layout", 0, NULL, WORKS, "only print which tasks are on which nodes"},
    {"output-filter", 0, "TASK", WORKS, "only that task's stdout"},
    {"error-filter", 0, "TASK", WORKS, "only that task's stderr"},
    {"pty", 0, NULL, WORKS, "changes nothing, since a step that has a terminal is joined as one"},
    {"quiet", 'Q', NULL, WORKS, "print only errors"},
    {"verbose", 'v', NULL, WORKS, "print where the tasks are"},
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    {"usage", 'u', NULL, WORKS, "only name the options"},
    {"version", 'V', NULL, WORKS, "print the version"},
    {"input-filter", 0, "TASK", IGNORED, "input goes to the tasks that srun's does"},
};
/* clang-format on */

static int64_t filter_of(const struct options *options, const char *name)
{
    struct error error;
    int64_t rank = -1;

    if (given(options, name))
        require_valid(parse_count(given(options, name), 0, &rank, &error), name, &error);
    return rank + 1;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&sattach, &options, argc, argv);
    StepSpec spec = STEP_SPEC__INIT;

    (void)muster;
    if (!*operands || operands[1] || (spec.attached_step = step_in(*operands)) < 0)
        fatal(EXIT_FAILURE, "name one step, as in 7.0; squeue -s lists them");
    spec.attaches = true;
    spec.is_labelled = given(&options, "label") != NULL;

    char *job = muster_id(slurm_id(*operands).text);
    int status = run_console(&(struct console_settings){
        job,
        &spec,
        STDIN_FILENO,
        given(&options, "quiet"),
        given(&options, "verbose"),
        .shows_only_layout = given(&options, "layout"),
        {filter_of(&options, "output-filter"), filter_of(&options, "error-filter")}});

    free(job);
    if (status == NO_STEPS_THERE)
        fatal(EXIT_FAILURE, "job %s is not running, or has a node of release 0.1.0",
              slurm_id(*operands).text);
    return status;
}

const struct command sattach = {
    "sattach",
    "usage: sattach [OPTION...] JOB.STEP\n"
    "Shows a step's latest output and all that follows, and passes your input on. Ctrl-C leaves.\n"
    "example: sattach -l 7.0\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
