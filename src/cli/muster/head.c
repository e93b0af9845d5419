/* head.c - add a head, remove one, or make one the leader, and wait until it is so. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

enum {
    FIRST_CALL_MS = 5000, /* for a head that has just been started to call the leader */
    RETRY_MS = 200,
    CHANGE_MS = 20000,
    CATCH_UP_MS = 600000,
};

static bool votes(const json_t *survey, const char *name)
{
    const json_t *head = find_named(survey, "heads", name);

    return has_leader(survey) && flag_in(head, "voter") && flag_in(head, "reachable") &&
           !same(text_in(head, "role"), "joining");
}

static bool votes_or_is_absent(const json_t *survey, const char *name)
{
    const json_t *head = find_named(survey, "heads", name);

    return votes(survey, name) || (head && *text_in(head, "trouble"));
}

static bool has_left(const json_t *survey, const char *name)
{
    return has_leader(survey) && !find_named(survey, "heads", name) &&
           integer_in(survey, "leaving") == 0;
}

static bool leads(const json_t *survey, const char *name)
{
    return same(text_in(survey, "leader"), name);
}

static void add(struct muster *muster, const char *name, const char *address)
{
    int64_t start_ms = monotonic_ms();
    enum muster_status status;

    while ((status = muster_add_head(muster, name, address)) == MUSTER_UNKNOWN_HEAD &&
           monotonic_ms() - start_ms < FIRST_CALL_MS)
        sleep_ms(RETRY_MS);
    require(muster, status);
    printf("%s is listed, and gets its vote when it has caught up.\n", name);
    fflush(stdout);

    if (await_survey(muster, votes, name, FIRST_CALL_MS) ||
        (await_survey(muster, votes_or_is_absent, name, CATCH_UP_MS) &&
         await_survey(muster, votes, name, 0)))
        printf("%s votes.\n", name);
    else
        complain("warning: %s has not caught up yet; `muster status` tells why", name);
}

static void remove_head(struct muster *muster, const char *name, const char *unused)
{
    (void)unused;
    require(muster, muster_remove_head(muster, name));
    if (!await_survey(muster, has_left, name, CHANGE_MS))
        die(EXIT_FAILURE,
            "%s is no longer listed, but its vote has not been taken yet; see `muster status`",
            name);
    printf("%s is removed. Stop its daemon, and revoke its certificate unless it will return.\n",
           name);
}

static void transfer(struct muster *muster, const char *name, const char *unused)
{
    (void)unused;
    require(muster, muster_transfer(muster, name));
    if (!await_survey(muster, leads, name, CHANGE_MS))
        die(EXIT_FAILURE, "%s has not been elected; see `muster status`", name);
    printf("%s leads.\n", name);
}

static int run(int argc, char **argv)
{
    static const struct {
        const char *word;
        void (*act)(struct muster *muster, const char *name, const char *address);
    } verbs[] = {{"add", add}, {"remove", remove_head}, {"transfer", transfer}};
    const char *directory = NULL, *address = NULL;
    const struct flag flags[] = {
        {"dir", FLAG_TEXT, &directory}, {"address", FLAG_TEXT, &address}, {0}};
    char **operands = read_flags(&head_command, argc, argv, flags, 2, 2);

    ARRAY_EACH (verb, verbs) {
        if (same(verb->word, operands[0]) && (!address || verb->act == add)) {
            struct muster *muster = connect_to(directory);

            verb->act(muster, operands[1], address);
            muster_close(muster);
            return 0;
        }
    }
    fputs(head_command.usage, stderr);
    return EXIT_USAGE;
}

const struct subcommand head_command = {
    "head",
    "add or remove a head, or hand it the leadership",
    "usage: muster head add NAME [--address HOST[:PORT]] [--dir D]\n"
    "       muster head remove|transfer NAME [--dir D]\n"
    "\n"
    "Jobs and commands go on meanwhile. A new head or witness has been enrolled and started, and "
    "so has\n"
    "told the leader its address. A change that would leave no working majority is refused.\n"
    "\nexample: muster head transfer head2\n",
    run,
};
