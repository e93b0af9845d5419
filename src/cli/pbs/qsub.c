/* qsub.c - submit a script or a command. */
#include <ctype.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/tree.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/pbs/pbs.h"
#include "cli/pbs/qsub_wait.h"
#include "dialect/pbs/paths.h"
#include "dialect/pbs/submission.h"

enum {
    MAX_JOB_NAME = 236,
};

struct qsub_job {
    struct submission submission;
    struct text script;
    char *const *command;
    const char *source; /* the script's path, or what stands for it in the job's name */
    struct words environment;
};

static bool read_script(struct qsub_job *job, const char *path, struct error *error)
{
    bool from_stdin = !path || same(path, "-");
    struct text *script = &job->script;

    job->source = from_stdin ? "STDIN" : path;
    if (from_stdin && isatty(STDIN_FILENO))
        fputs("Job script will be read from standard input. Submit with CTRL+D.\n", stderr);
    if (from_stdin ? !read_all(STDIN_FILENO, MUSTER_MAX_SCRIPT_BYTES, script, error)
                   : !read_file(path, MUSTER_MAX_SCRIPT_BYTES, script, error))
        return fail(error, "script file: %s", error->text);

    /* A script may carry a binary payload after its commands, and that must stay as it is. */
    bool is_text = strlen(script->data) == script->size;

    if (script->size == 0 && !from_stdin)
        return fail(error, "script file: %s is empty", path);
    if (!is_text && (!strchr(script->data, '\n') || *script->data == '\x7f'))
        return fail(
            error,
            "%s is not a text file; save a script as UTF-8, or run a program with: qsub -- PROGRAM",
            job->source);
    if (is_text)
        text_to_unix(script);
    return true;
}

static void set_default_name(struct qsub_job *job)
{
    char name[MAX_JOB_NAME + 1];

    snprintf(name, sizeof name, "%s", basename(job->source));
    for (char *c = name; *c; c++)
        if (isspace((unsigned char)*c) || iscntrl((unsigned char)*c))
            *c = '_';
    submission_set(&job->submission, "Job_Name", name);
}

struct passed_variable {
    const char *text;
    struct tree_link link;
};

static int by_variable_name(const void *left, const void *right)
{
    const char *a = ((const struct passed_variable *)left)->text;
    const char *b = ((const struct passed_variable *)right)->text;

    return bytes_compare((struct bytes){(const uint8_t *)a, strcspn(a, "=")},
                         (struct bytes){(const uint8_t *)b, strcspn(b, "=")});
}

/* Of the variables that share a name, only the last stays. */
static void drop_overridden(struct words *variables)
{
    struct passed_variable *entries = NEW_ARRAY(struct passed_variable, variables->count);
    struct tree seen = TREE(struct passed_variable, link, by_variable_name);
    struct words kept = {0};

    for (size_t i = variables->count; i-- > 0;) {
        entries[i].text = variables->all[i];
        if (!tree_find(&seen, &entries[i]))
            tree_insert(&seen, &entries[i]);
    }
    for (size_t i = 0; i < variables->count; i++)
        if (tree_find(&seen, &entries[i]) == &entries[i])
            words_add(&kept, copy_string(entries[i].text));
    words_free(variables);
    free(entries);
    *variables = kept;
}

static void gather_environment(struct qsub_job *job)
{
    static const char *const inherited[] = {"HOME", "LANG",  "LOGNAME", "PATH",
                                            "MAIL", "SHELL", "TZ"};
    struct words *environment = &job->environment;
    struct utsname system;

    /* A request id that the job inherited would turn its own submissions into retries of this one.
     */
    for (char **variable = environ; job->submission.export_all && *variable; variable++)
        if (strchr(*variable, '=') && !starts_with(*variable, "MUSTER_REQUEST_ID="))
            words_add(environment, copy_string(*variable));
    ARRAY_EACH (name, inherited)
        if (getenv(*name))
            words_printf(environment, "PBS_O_%s=%s", *name, getenv(*name));
    uname(&system);
    words_printf(environment, "PBS_O_WORKDIR=%s", job->submission.submitter->directory);
    words_printf(environment, "PBS_O_SYSTEM=%s", system.sysname);
    words_printf(environment, "PBS_O_HOST=%s", system.nodename);
    for (size_t i = 0; i < job->submission.variables.count; i++)
        words_add(environment, copy_string(job->submission.variables.all[i]));
    drop_overridden(environment);
}

/* Returns an exit status. The script's directives come first, so that the command line overrides
 * them. */
static int prepare(struct qsub_job *job, char **words, struct error *error)
{
    job->submission.scouts = true;

    int options = submission_read_options(&job->submission, words, error);

    if (options < 0)
        return EXIT_USAGE;

    char **operands = words + options;

    job->submission.scouts = false;
    if (*operands && same(*operands, "--")) {
        job->command = operands + 1;
        job->source = "STDIN";
        if (!*job->command)
            return error_set(error, "no command follows --"), EXIT_USAGE;
    } else if (*operands && operands[1]) {
        return error_set(error,
                         "%.64s follows the script, which must come last; pass values with -v",
                         operands[1]),
               EXIT_USAGE;
    } else if (!*operands && job->submission.is_interactive) {
        job->source = "STDIN";
    } else if (!read_script(job, *operands, error)) {
        return EXIT_FAILURE;
    }

    set_default_name(job);
    if (!submission_read_directives(&job->submission, text_string(&job->script), error) ||
        submission_read_options(&job->submission, words, error) < 0)
        return EXIT_USAGE;
    if (!job->submission.submitter->directory)
        return error_set(error, "cannot tell the current directory; change to one that exists"),
               EXIT_FAILURE;
    complete_paths(&job->submission, false);
    if (job->submission.is_interactive) {
        submission_set(&job->submission, "Rerunable", "n");
        submission_set(&job->submission, "block", "true");
        text_clear(&job->script); /* only its directives count */
    }
    gather_environment(job);
    return 0;
}

static int attend(struct muster *muster, const struct qsub_job *job)
{
    const char *block = submission_get(&job->submission, "block");
    int64_t blocks = false;
    struct error unused;

    if (!block || !parse_boolean(block, &blocks, &unused) || !blocks)
        return 0;

    char *id = copy_string(muster_job_id(muster));

    fflush(stdout);

    int status = job->submission.is_interactive ? attach_terminal(muster, id, job->command)
                                                : await_exit(muster, id);

    free(id);
    return status;
}

static int submit(struct muster *muster, const struct qsub_job *job)
{
    const struct submission *submission = &job->submission;
    struct muster_program program = {job->script.data, job->script.size,
                                     (const char *const *)job->command,
                                     (const char *const *)job->environment.all};
    char *queue = submission_get(submission, "queue");
    int failure = queue ? strip_server(muster, queue) : 0;

    if (failure)
        return failure;

    enum muster_status status =
        muster_submit(muster, &program, submission->settings, submission->setting_count);
    char letter = option_for(muster_attribute(muster));

    if (status == MUSTER_BAD_VALUE && letter) {
        complain("illegal -%c value: %s", letter, muster_message(muster));
        return EXIT_USAGE;
    }
    if (status == MUSTER_OK && !submission->quiet && !submission->is_interactive)
        puts(muster_job_id(muster));
    return (failure = report(muster, status)) ? failure : attend(muster, job);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct qsub_job job = {{this_submitter()}};
    struct error error;
    int status = prepare(&job, argv + (argc > 0), &error);

    print_warnings(&job.submission.warnings);
    if (status)
        complain("%s", error.text);
    else
        status = submit(muster, &job);
    submission_free(&job.submission);
    text_free(&job.script);
    words_free(&job.environment);
    return status;
}

const struct command qsub = {
    "qsub",
    "usage: qsub [OPTION...] [SCRIPT | - | -- COMMAND [ARGUMENT...]]\n"
    "Options may also stand on #PBS lines at the top of the script.\n"
    "  -l select=[N:]ncpus=C:mem=M[+...]  chunks, each on one node\n"
    "  -l walltime=HH:MM:SS               how long it may run\n"
    "  -N NAME       -q QUEUE      -p PRIORITY (-1024 to 1023)\n"
    "  -o PATH       -e PATH       -j oe|eo|n  join the two streams\n"
    "  -v A=1,B      pass variables; -V passes all\n"
    "  -h            hold it until qrls\n"
    "  -r y|n        whether it runs again if its node fails\n"
    "  -S SHELL      the shell that starts it\n"
    "  -J 1-100:2%10 an array: indices, step, and the most at once\n"
    "  -W depend=afterok:7:8   wait for other jobs; also after, afternotok, afterany, before\n"
    "  -W stagein=LOCAL@HOST:REMOTE,...  copy files before it starts; stageout= after it ends\n"
    "  -W block=true           wait for it, and exit as it does; also umask=, group_list=\n"
    "  -a [MMDD]hhmm no sooner than then      -I  a shell on its node, in this terminal\n"
    "  -m abe|n      when to send mail        -M ADDRESS,...  to whom\n"
    "  -A ACCOUNT    what it is booked to     -k oe  keep the output in your home\n"
    "  -C PREFIX     in place of #PBS         -z  do not print the job's id\n"
    "example: qsub -l select=2:ncpus=4:mem=8gb -l walltime=01:00:00 job.sh\n",
    run,
};
