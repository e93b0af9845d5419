/* env.c - print what a shell needs to use a local cluster. */
#include <stdio.h>

#include "base/process.h"
#include "cli/muster/command.h"
#include "cli/muster/local.h"

static int run(int argc, char **argv)
{
    const char *given = NULL;
    struct text script = {0};

    read_flags(&env_command, argc, argv, (const struct flag[]){{"dir", FLAG_TEXT, &given}, {0}}, 0,
               0);

    struct path directory = local_directory(given);

    local_require(directory.text);
    text_printf(&script, "export PATH=");
    text_add_quoted(&script, programs_directory().text);
    text_printf(&script, ":\"$PATH\";\nexport MUSTER_SOCKET=");
    text_add_quoted(&script, local_socket(directory.text).text);
    printf("%s;\n", script.data);
    text_free(&script);
    return 0;
}

const struct subcommand env_command = {
    "env",
    "print the shell settings that point commands at it",
    "usage: eval \"$(muster env [--dir D])\"\n"
    "\n"
    "Exports PATH and MUSTER_SOCKET, so that qsub and the rest use the local cluster in D.\n"
    "\nexample: eval \"$(muster env --dir /tmp/trial)\"\n",
    run,
};
