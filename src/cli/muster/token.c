/* token.c - get, list and revoke the tokens of the web console and its API. */
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/muster/command.h"

static int64_t read_lifetime(const char *text)
{
    int64_t seconds;

    if (!read_duration_with_unit(text, &seconds) || seconds == 0)
        die(EXIT_USAGE, "--lifetime: \"%s\" is not a time like 30m, 12h or 90d", text);
    return seconds;
}

static void print_row(void *context, const struct muster_object *token)
{
    (void)context;
    printf("%-16s  %-12s  %-23s  %s\n", token->name, muster_get(token, "user")->text,
           muster_get(token, "expires")->text, muster_get(token, "label")->text);
}

static int run(int argc, char **argv)
{
    const char *directory = NULL, *lifetime = NULL, *label = NULL, *revoked = NULL;
    bool lists = false;
    const struct flag flags[] = {
        {"lifetime", FLAG_TEXT, &lifetime}, {"label", FLAG_TEXT, &label},
        {"list", FLAG_SWITCH, &lists},      {"revoke", FLAG_TEXT, &revoked},
        {"dir", FLAG_TEXT, &directory},     {0}};
    char token[MUSTER_TOKEN_SIZE];

    read_flags(&token_command, argc, argv, flags, 0, 0);
    if (lists + (revoked != NULL) + (lifetime || label) > 1)
        die(EXIT_USAGE, "get, list or revoke tokens, one at a time");

    struct muster *muster = connect_to(directory);

    muster_set_request_id(muster, NULL); /* each run draws a new secret, so none is a retry */
    if (lists) {
        printf("%-16s  %-12s  %-23s  %s\n", "NAME", "USER", "EXPIRES", "LABEL");
        require(muster, muster_list(muster, MUSTER_TOKEN, NULL, NULL, print_row, NULL));
    } else if (revoked) {
        require(muster, muster_revoke_token(muster, revoked));
    } else {
        require(muster, muster_issue_token(muster, read_lifetime(lifetime ? lifetime : "12h"),
                                           label, token));
        puts(token);
    }
    muster_close(muster);
    return 0;
}

const struct subcommand token_command = {
    "token",
    "get, list or revoke tokens for the web console",
    "usage: muster token [--lifetime TIME] [--label TEXT] [--dir D]\n"
    "       muster token --list | --revoke NAME [--dir D]\n"
    "\n"
    "Prints a new bearer token, which has exactly your rights. It is shown only this once. A "
    "manager\n"
    "can list and revoke everybody's.\n"
    "\n"
    "  --lifetime TIME  like 30m, 12h or 90d; 12h unless given, and at most 366d\n"
    "  --label TEXT     what it is for, as --list will show it\n"
    "  --list           the tokens that are valid, with their names\n"
    "  --revoke NAME    end one at once\n"
    "\n"
    "example: curl -H \"Authorization: Bearer $(muster token)\" localhost:8470/api/v1/jobs\n",
    run,
};
