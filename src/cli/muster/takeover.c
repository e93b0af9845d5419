/* takeover.c - let the survivor of a bare pair go on alone. */
#include <stdio.h>

#include "base/log.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

enum {
    ELECTION_MS = 20000
};

static bool is_led(const json_t *survey, const char *unused)
{
    (void)unused;
    return has_leader(survey);
}

static int run(int argc, char **argv)
{
    const char *directory = NULL, *name = NULL;
    bool yes = false;
    const struct flag flags[] = {{"head", FLAG_TEXT, &name},
                                 {"yes", FLAG_SWITCH, &yes},
                                 {"dir", FLAG_TEXT, &directory},
                                 {0}};
    enum muster_status status;

    read_flags(&takeover_command, argc, argv, flags, 0, 0);
    if (!name)
        die(EXIT_USAGE, "name the head that is to go on: --head NAME");

    struct muster *muster = connect_to(directory);
    json_t *survey = take_survey(muster, &status);

    require(muster, status);
    if (has_leader(survey) && !same(text_in(survey, "leader"), name))
        die(EXIT_FAILURE, "%s leads, so there is nothing to take over", text_in(survey, "leader"));
    json_decref(survey);

    confirm(yes,
            "If the other head has taken over, or ever does, there will be two clusters. Have %s "
            "go on alone?",
            name);
    require(muster, muster_take_over(muster, name));
    if (!await_survey(muster, is_led, NULL, ELECTION_MS))
        die(EXIT_FAILURE, "%s does not lead yet; see `muster status`", name);
    printf("%s goes on alone. The other head rejoins by itself when it returns.\n", name);
    muster_close(muster);
    return 0;
}

const struct subcommand takeover_command = {
    "takeover",
    "let the survivor of a bare pair go on alone",
    "usage: muster takeover --head NAME [--yes] [--dir D]\n"
    "\n"
    "Two heads cannot tell a dead partner from a cut cable, so the survivor waits for this. It "
    "goes on\n"
    "with every job that was acknowledged. Never give this command to both heads.\n"
    "\nexample: muster takeover --head head1\n",
    run,
};
