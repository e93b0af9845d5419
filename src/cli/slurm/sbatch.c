/* sbatch.c - submit a script. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/words.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/batch.h"
#include "dialect/slurm/spelling.h"
#include "dialect/slurm/submit.h"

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

    /* A script may carry a binary payload after its commands, and that must stay as it is. */
    if (strlen(text_string(script)) == script->size)
        text_to_unix(script);
    require_valid(check_batch_script(text_string(script), &error), EXIT_FAILURE, NULL, &error);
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

static int submit(struct muster *muster, struct batch_job *batch, const struct text *script,
                  char **operands)
{
    const struct options *options = &batch->options;
    struct muster_program program = {script->data, script->size,
                                     (const char *const *)(*operands ? operands + 1 : NULL),
                                     (const char *const *)batch->environment.all};
    struct error error;

    require_valid(may_prioritize(muster, batch->job.spec.priority, &error), EXIT_FAILURE,
                  "Batch job submission failed: Invalid --nice value", &error);

    int status = report(muster, slurm_submit(muster, &batch->job, program, this_submitter()));

    if (status == 0 && !given(options, "quiet"))
        printf("%s%s\n", given(options, "parsable") ? "" : "Submitted batch job ",
               slurm_id(muster_job_id(muster)).text);
    return status == 0 && given(options, "wait") ? await_end(muster) : status;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = command_job_options();
    char **operands = read_options(&options, argc, argv, true);
    const char *wrapped = given(&options, "wrap");
    const char *name = *operands ? basename(*operands) : wrapped ? "wrap" : "sbatch";
    struct batch_job batch = {0};
    struct text script = {0};
    struct error error;

    read_script(&script, wrapped, *operands);
    require_valid(batch_job_read(&batch, wrapped ? "" : text_string(&script), &options,
                                 this_submitter(), name, &error),
                  EXIT_BAD_OPTION, NULL, &error);

    int status = submit(muster, &batch, &script, operands);

    batch_job_free(&batch);
    text_free(&script);
    return status;
}

const struct command sbatch = {
    "sbatch",
    "usage: sbatch [OPTION...] [SCRIPT [ARGUMENT...] | --wrap COMMAND]\n"
    "Options may also stand on #SBATCH lines at the top of the script.\n"
    "  -J NAME  -p PARTITION  -A ACCOUNT  -t [DAYS-]H:M:S  --comment TEXT  --nice[=N]\n"
    "  -N NODES  -n TASKS  -c CPUS_PER_TASK  --ntasks-per-node N  --exclusive\n"
    "  --mem SIZE  --mem-per-cpu SIZE  --gres gpu:N  -G GPUS  --gpus-per-node N  -L LICENCE:N\n"
    "  -C FEATURE&...  -w NODES  -x NODES\n"
    "  -o FILE  -e FILE  with %j %A %a %x %u %N  --open-mode append|truncate\n"
    "  -D DIRECTORY  --export ALL|NONE|A,B=1\n"
    "  -a 1-100:2%10  -d afterok:7  --begin now+1hour  -H  --no-requeue\n"
    "  --signal [B:]USR1@60  --mail-type BEGIN,END,FAIL  --mail-user ADDRESS\n"
    "  --parsable  -Q  -W (wait for it, and exit as it does)\n"
    "example: sbatch -N 2 --ntasks-per-node 4 -t 1:00:00 job.sh\n",
    run,
};
