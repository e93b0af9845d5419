/* sbatch.c - submit a script. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/words.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submission.h"
#include "dialect/slurm/batch.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/spelling.h"

enum {
    MAX_SHOWN_COMMAND = 1024
};

static void read_script(struct text *script, const char *wrapped, const char *path)
{
    struct error error;

    if (wrapped && path)
        fatal(EXIT_FAILURE, "Script arguments not permitted with --wrap option");
    if (wrapped)
        text_printf(script, "#!/bin/sh\n%s\n", wrapped);
    else if (path && access(path, R_OK) < 0)
        fatal(EXIT_FAILURE, "Unable to open file %s", path);
    else if (path ? !read_file(path, MUSTER_MAX_SCRIPT_BYTES, script, &error)
                  : !read_all(STDIN_FILENO, MUSTER_MAX_SCRIPT_BYTES, script, &error))
        fatal(EXIT_FAILURE, "%s", error.text);
    if (!text_string(script)[strspn(text_string(script), " \t\r\n")])
        fatal(EXIT_FAILURE, "Batch script is empty!");

    /* A script may carry a binary payload after its commands, and that must stay as it is. */
    if (strlen(text_string(script)) == script->size)
        text_to_unix(script);
    require_valid(check_batch_script(text_string(script), &error), NULL, &error);
}

/* An array's status is the highest of its elements'. */
static void note_exit(void *context, const struct muster_job *job)
{
    int status = job->end == MUSTER_EXITED && !job->signal ? job->exit_code : EXIT_FAILURE;
    int *worst = context;

    if (!job->array && status > *worst)
        *worst = status;
}

static int await_end(struct muster *muster)
{
    char *id = copy_string(muster_job_id(muster));
    struct muster_filter all = {.history = true, .elements = true, .without = "comment"};
    int worst = 0;

    fflush(stdout);
    be_patient(muster);
    require(muster, muster_await(muster, id, "F", NULL, NULL));
    require(muster, muster_list_jobs(muster, id, &all, note_exit, &worst));
    free(id);
    return worst;
}

/* The script's path and its arguments, as squeue shows them. */
static char *command_of(char **operands)
{
    struct text command = {0};

    text_printf(&command, "%s", path_in(this_submitter()->directory, *operands).text);
    while (*++operands && command.size + strlen(*operands) < MAX_SHOWN_COMMAND)
        text_printf(&command, " %s", *operands);
    return make_printable(text_take(&command));
}

static int submit(struct muster *muster, struct batch_job *batch, const struct text *script,
                  char **operands)
{
    const struct options *options = &batch->options;
    const char *cluster = named_cluster(muster, options);
    bool is_parsable = given(options, "parsable");
    struct muster_program program = {script->data, script->size,
                                     (const char *const *)(*operands ? operands + 1 : NULL),
                                     (const char *const *)batch->environment.all};

    if (*operands)
        batch->job.spec.script_path = slurm_job_keep(&batch->job, command_of(operands));
    if (given(options, "test-only"))
        return test_job(muster, &batch->job);
    submit_job(muster, &batch->job, program, "Batch job submission failed");
    if (!given(options, "quiet"))
        printf("%s%s%s%s\n", is_parsable ? "" : "Submitted batch job ",
               slurm_id(muster_job_id(muster)).text,
               !cluster      ? ""
               : is_parsable ? ";"
                             : " on cluster ",
               cluster ? cluster : "");
    return given(options, "wait") ? await_end(muster) : 0;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = options_of(&sbatch);
    char **operands = read_command_line(&sbatch, &options, argc, argv, true);
    const char *wrapped = given(&options, "wrap");
    const char *name = *operands ? basename(*operands) : wrapped ? "wrap" : "sbatch";
    struct batch_job batch = {0};
    struct text script = {0};

    if (!wrapped && !*operands && options.findings->mistakes.count)
        settle(&options); /* and do not first wait for a script to be typed */
    read_script(&script, wrapped, *operands);
    batch_job_read(&batch, wrapped ? "" : text_string(&script), &options, this_submitter(), name);
    settle(&options);
    print_options(&batch.options);

    int status = submit(muster, &batch, &script, operands);

    batch_job_free(&batch);
    text_free(&script);
    return status;
}

const struct command sbatch = {
    "sbatch",
    "usage: sbatch [OPTION...] [SCRIPT [ARGUMENT...] | --wrap COMMAND]\n"
    "Options may also stand on #SBATCH lines at the top of the script. A \":\" among them, or\n"
    "#SBATCH hetjob, begins the next component of a heterogeneous job.\n"
    "example: sbatch -N 2 --ntasks-per-node 4 -t 1:00:00 job.sh\n",
    run,
    &job_option_table,
};
