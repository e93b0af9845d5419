/* main.c - muster: the cluster's own commands. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/muster/command.h"

static const struct subcommand *const commands[] = {
    &up_command,       &env_command,    &down_command,       &init_command,     &enroll_command,
    &join_command,     &revoke_command, &status_command,     &events_command,   &head_command,
    &takeover_command, &drill_command,  &backup_command,     &restore_command,  &why_command,
    &logs_command,     &wait_command,   &apply_file_command, &queue_command,    &provide_command,
    &usage_command,    &budget_command, &filter_command,     &maintain_command, &history_command,
    &simulate_command, &import_command, &move_command,       &web_command,      &token_command,
};

static void print_usage(FILE *to)
{
    fputs("usage: muster COMMAND [OPTION...]\n\n", to);
    ARRAY_EACH (command, commands)
        fprintf(to, "  %-10s%s\n", (*command)->name, (*command)->summary);
    fputs("\n`muster COMMAND --help` tells more. Jobs go through qsub and its kin, or sbatch and "
          "its.\n"
          "\nexample: muster up && eval \"$(muster env)\" && muster status\n",
          to);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";

    if (same(name, "--version"))
        return puts("muster " MUSTER_VERSION) < 0;
    if (same(name, "--help") || same(name, "-h") || same(name, "help")) {
        print_usage(stdout);
        return 0;
    }
    ARRAY_EACH (command, commands) {
        if (same((*command)->name, name)) {
            int status = (*command)->run(argc - 1, argv + 1);

            if (fflush(stdout) != 0)
                die(EXIT_FAILURE, "cannot write the output: %m");
            return status;
        }
    }
    if (*name)
        complain("there is no command %s", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
