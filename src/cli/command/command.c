#include "cli/command/command.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

enum {
    MAX_NODEFILE_BYTES = 128 << 20
};

static void tell_waiting(void *context, const char *why)
{
    (void)context;
    complain("waiting: %s", why);
}

static int run(const struct command *command, int argc, char **argv)
{
    struct muster *muster = must(muster_open(NULL));

    muster_on_wait(muster, tell_waiting, NULL);

    int status = command->run(muster, argc, argv);

    muster_close(muster);
    if (fflush(stdout) != 0 || ferror(stdout))
        die(EXIT_FAILURE, "cannot write the output: %m");
    return status;
}

int run_named_command(const struct command *const *commands, size_t count, const char *version,
                      int argc, char **argv)
{
    for (size_t i = 0; i < count; i++) {
        if (!same(commands[i]->name, program_invocation_short_name))
            continue;
        if (argc == 2 && same(argv[1], "--version"))
            return puts(version) < 0;
        if (argc == 2 && same(argv[1], "--help") && !commands[i]->options)
            return fputs(commands[i]->usage, stdout) < 0;
        return run(commands[i], argc, argv);
    }
    die(EXIT_USAGE, "run this program through one of its links, such as %s", commands[0]->name);
}

void usage_error(const struct command *command)
{
    fputs(command->usage, stderr);
    exit(EXIT_USAGE);
}

bool is_silence(enum muster_status status)
{
    return status == MUSTER_UNREACHABLE || status == MUSTER_OUTCOME_UNKNOWN;
}

void be_patient(struct muster *muster)
{
    muster_set_timeout(muster, 12 * 3600);
}

const char *job_variable(const char *name)
{
    const char *value = getenv(name);

    if (!value)
        die(EXIT_USAGE, "%s is not set; run this from inside a job", name);
    return value;
}

struct text nodefile_text(void)
{
    struct text content = {0};
    struct error error;

    if (!read_file(job_variable("PBS_NODEFILE"), MAX_NODEFILE_BYTES, &content, &error))
        die(EXIT_FAILURE, "%s", error.text);
    return content;
}

const struct submitter *this_submitter(void)
{
    static char host[HOST_NAME_MAX + 1];
    static struct submitter submitter;

    if (!submitter.host) {
        const char *directory = get_current_dir_name(), *home = getenv("HOME");

        gethostname(host, sizeof host - 1);
        submitter =
            (struct submitter){NULL, host, directory, home ? home : directory, .umask = umask(0)};
        umask(submitter.umask);
    }
    submitter.environment = environ; /* which setenv() moves */
    return &submitter;
}

void print_warnings(struct words *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        complain("warning: %s", warnings->all[i]);
    words_free(warnings);
}
