/* revoke.c - have the cluster refuse a host's certificates. */
#include <stdio.h>

#include "base/hostlist.h"
#include "base/log.h"
#include "cli/muster/command.h"
#include "net/authority.h"

static void revoke(struct muster *muster, const struct target_cluster *site, const char *host,
                   bool keep_newest)
{
    struct issued issued;
    struct error error;

    if (!authority_issued(site->authority.text, host, &issued, &error))
        die(EXIT_FAILURE, "%s; run this as root, on the host that enrolls", error.text);
    if (issued.count <= keep_newest)
        die(EXIT_FAILURE, "no %scertificate has been issued to %s", keep_newest ? "older " : "",
            host);

    size_t count = issued.count - keep_newest;

    require(muster, muster_revoke(muster, host, issued.serials, count, issued.to_a_head));
    printf("%s: %zu certificate%s revoked.\n", host, count, plural((int64_t)count));
    free(issued.serials);
}

static int run(int argc, char **argv)
{
    const char *config = NULL, *directory = NULL;
    bool old = false;
    const struct flag flags[] = {{"old", FLAG_SWITCH, &old},
                                 {"config", FLAG_TEXT, &config},
                                 {"dir", FLAG_TEXT, &directory},
                                 {0}};
    struct text names = {0};
    struct error error;

    for (char **list = read_flags(&revoke_command, argc, argv, flags, 1, argc); *list; list++)
        if (!hostlist_expand(*list, &names, &error))
            die(EXIT_USAGE, "%s", error.text);

    struct target_cluster site = find_site(config, directory);
    struct muster *muster = connect_to(directory);

    EACH_WORD (name, text_bytes(&names))
        revoke(muster, &site, name, old);
    muster_close(muster);
    text_free(&names);
    return 0;
}

const struct subcommand revoke_command = {
    "revoke",
    "refuse a host's certificates from now on",
    "usage: muster revoke NAME... [--old] [--config FILE | --dir D]\n"
    "\n"
    "Revokes every certificate that has been issued to the host, or with --old all but the newest, "
    "and\n"
    "closes the links that rest on them. The host can be enrolled again.\n"
    "\nexample: muster revoke n017\n",
    run,
};
