/* qsub.c - submit a script or a command. */
#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/tree.h"
#include "cli/pbs/pbs.h"
#include "cli/pbs/submission.h"

enum {
    MAX_SCRIPT_BYTES = 8 << 20,
    MAX_JOB_NAME = 236,
};

struct job {
    struct submission submission;
    struct text script;
    char *const *command;
    const char *source; /* the script's path, or what stands for it in the job's name */
    char *directory;
    struct words environment;
};

static bool read_script(struct job *job, const char *path, struct error *error)
{
    bool from_stdin = !path || same(path, "-");
    struct text *script = &job->script;

    job->source = from_stdin ? "STDIN" : path;
    if (from_stdin && isatty(STDIN_FILENO))
        fputs("Job script will be read from standard input. Submit with CTRL+D.\n", stderr);
    if (from_stdin ? !read_all(STDIN_FILENO, MAX_SCRIPT_BYTES, script, error)
                   : !read_file(path, MAX_SCRIPT_BYTES, script, error))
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

static void set_default_name(struct job *job)
{
    char name[MAX_JOB_NAME + 1];

    snprintf(name, sizeof name, "%s", basename(job->source));
    for (char *c = name; *c; c++)
        if (isspace((unsigned char)*c) || iscntrl((unsigned char)*c))
            *c = '_';
    submission_set(&job->submission, "Job_Name", name);
}

static void add_literally(struct text *pattern, const char *text)
{
    for (; *text; text++)
        text_printf(pattern, "%s%c", *text == '%' ? "%" : "", *text);
}

static bool is_directory(const char *path)
{
    struct stat status;

    return path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* Turns "[HOST:]PATH", or nothing, into the absolute pattern that the cluster takes. */
static void complete_path(struct job *job, const char *attribute, char letter, const char *suffix)
{
    const char *given = submission_get(&job->submission, attribute);
    const char *name = submission_get(&job->submission, "Job_Name");
    const char *base = job->directory;
    struct text pattern = {0};

    if (given && given[strcspn(given, ":/")] == ':') {
        const char *home = getenv("HOME");

        given += strcspn(given, ":") + 1;
        base = home ? home : base;
    }
    if (!given || *given != '/') {
        add_literally(&pattern, same(base, "/") ? "" : base);
        text_printf(&pattern, "/");
    }
    add_literally(&pattern, given ? given : name);
    if (!given)
        text_printf(&pattern, ".%c%%j", letter);
    else if (!*given || is_directory(path_in(base, given).text))
        text_printf(&pattern, "%s%%J.%s", pattern.data[pattern.size - 1] == '/' ? "" : "/", suffix);
    submission_set(&job->submission, attribute, pattern.data);
    text_free(&pattern);
}

struct variable {
    const char *text;
    struct tree_link link;
};

static int by_variable_name(const void *left, const void *right)
{
    const char *a = ((const struct variable *)left)->text;
    const char *b = ((const struct variable *)right)->text;

    return bytes_compare((struct bytes){(const uint8_t *)a, strcspn(a, "=")},
                         (struct bytes){(const uint8_t *)b, strcspn(b, "=")});
}

/* Of the variables that share a name, only the last stays. */
static void drop_overridden(struct words *variables)
{
    struct variable *entries = NEW_ARRAY(struct variable, variables->count);
    struct tree seen = TREE(struct variable, link, by_variable_name);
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

static void gather_environment(struct job *job)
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
            words_add(environment, format_string("PBS_O_%s=%s", *name, getenv(*name)));
    uname(&system);
    words_add(environment, format_string("PBS_O_WORKDIR=%s", job->directory));
    words_add(environment, format_string("PBS_O_SYSTEM=%s", system.sysname));
    words_add(environment, format_string("PBS_O_HOST=%s", system.nodename));
    for (size_t i = 0; i < job->submission.variables.count; i++)
        words_add(environment, copy_string(job->submission.variables.all[i]));
    drop_overridden(environment);
}

/* Returns an exit status. The script's directives come first, so that the command line overrides
 * them. */
static int prepare(struct job *job, char **words, struct error *error)
{
    int options = submission_read_options(NULL, words, error);

    if (options < 0)
        return EXIT_USAGE;

    char **operands = words + options;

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
    } else if (!read_script(job, *operands, error)) {
        return EXIT_FAILURE;
    }

    set_default_name(job);
    if (!submission_read_directives(&job->submission, text_string(&job->script), error) ||
        submission_read_options(&job->submission, words, error) < 0)
        return EXIT_USAGE;
    job->directory = get_current_dir_name();
    if (!job->directory)
        return error_set(error, "cannot tell the current directory: %m"), EXIT_FAILURE;
    complete_path(job, "Output_Path", 'o', "OU");
    complete_path(job, "Error_Path", 'e', "ER");
    gather_environment(job);
    return 0;
}

static int submit(struct muster *muster, const struct job *job)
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
    if (status == MUSTER_OK && !submission->quiet)
        puts(muster_job_id(muster));
    return report(muster, status);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct job job = {0};
    struct error error;
    int status = prepare(&job, argv + (argc > 0), &error);

    if (status)
        complain("%s", error.text);
    else
        status = submit(muster, &job);
    submission_free(&job.submission);
    text_free(&job.script);
    words_free(&job.environment);
    free(job.directory);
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
    "  -z            do not print the job's id\n"
    "example: qsub -l select=2:ncpus=4:mem=8gb -l walltime=01:00:00 job.sh\n",
    run,
};
