/* main.c - the PBS commands are links to this one program, which goes by the name it is given. */
#include <errno.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/pbs/pbs.h"

static const struct command *const commands[] = {&qsub, &qstat,    &qdel,     &qhold,  &qrls,
                                                 &qmgr, &pbsnodes, &qalter,   &qmove,  &qrerun,
                                                 &qsig, &qselect,  &tracejob, &pbsdsh, &pbs_tmrsh};

static void tell_waiting(void *context, const char *why)
{
    (void)context;
    complain("waiting: %s", why);
}

static int run(const struct command *command, int argc, char **argv)
{
    if (argc == 2 && same(argv[1], "--version"))
        return puts("pbs_version = " MUSTER_VERSION) < 0;
    if (argc == 2 && same(argv[1], "--help"))
        return fputs(command->usage, stdout) < 0;

    struct muster *muster = must(muster_open(NULL));

    argv[0] = program_invocation_short_name; /* for getopt's messages */
    muster_on_wait(muster, tell_waiting, NULL);

    int status = command->run(muster, argc, argv);

    muster_close(muster);
    if (fflush(stdout) != 0 || ferror(stdout))
        die(EXIT_FAILURE, "cannot write the output: %m");
    return status;
}

int main(int argc, char **argv)
{
    ARRAY_EACH (command, commands)
        if (same((*command)->name, program_invocation_short_name))
            return run(*command, argc, argv);
    die(EXIT_USAGE, "run this program through one of its links, such as qsub or qstat");
}
