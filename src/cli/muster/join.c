/* join.c - set this host up from its bundle. */
#include <stdio.h>

#include "base/log.h"
#include "base/words.h"
#include "cli/muster/bundle.h"
#include "cli/muster/command.h"
#include "cli/muster/programs.h"

enum {
    MAX_BUNDLE_BYTES = 1 << 20
};

static int run(int argc, char **argv)
{
    const char *config = DEFAULT_CONFIG;
    char **operands = read_flags(&join_command, argc, argv,
                                 (const struct flag[]){{"config", FLAG_TEXT, &config}, {0}}, 1, 1);
    struct text bundle = {0};
    struct identity self;
    struct error error;

    if (!read_file(*operands, MAX_BUNDLE_BYTES, &bundle, &error))
        die(EXIT_FAILURE, "%s", error.text);
    text_to_unix(&bundle);

    bool running = bundle_install(&bundle, config, &self);

    printf("This host is the %s %s of %s, with a certificate until %s.\n", role_name(self.role),
           self.name, self.cluster, show_utc(self.expires_ms).text);
    if (running)
        printf("Its daemon has been told to use that.\n");
    else
        printf("Next: systemctl enable --now %s\n", program_for(self.role));
    return 0;
}

const struct subcommand join_command = {
    "join",
    "set this host up from its bundle",
    "usage: muster join BUNDLE [--config " DEFAULT_CONFIG "]\n"
    "\n"
    "Installs the host's credentials, and its configuration unless it has one. A daemon that is "
    "running\n"
    "takes up the new certificate without a restart.\n"
    "\nexample: muster join n001.bundle\n",
    run,
};
