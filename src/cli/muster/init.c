/* init.c - make a cluster's authority and its first head, on this host. */
#include <stdio.h>
#include <unistd.h>

#include "base/address.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/muster/bundle.h"
#include "cli/muster/command.h"
#include "cli/muster/programs.h"

/* An admin who has written a configuration first should hear of a mistake before anything is made.
 */
static bool check_config(const char *path, const char *name, const char *address,
                         struct error *error)
{
    struct config config;

    if (!file_exists(path))
        return true;
    if (address)
        return fail(error, "%s is there already, so set the address in it, and leave out --address",
                    path);
    if (!config_load(&config, path, error))
        return false;

    const HeadRecord *self = find_head(config.heads, config.head_count, name);
    bool ok =
        (self && !self->witness) ||
        fail(error, "%s does not list %s under [heads]; add it, or name this head", path, name);

    config_free(&config);
    return ok;
}

static int run(int argc, char **argv)
{
    const char *config = DEFAULT_CONFIG, *cluster = "muster", *address = NULL, *manager = NULL;
    const struct flag flags[] = {
        {"config", FLAG_TEXT, &config},
        {"cluster", FLAG_TEXT, &cluster},
        {"address", FLAG_TEXT, &address},
        {"manager", FLAG_TEXT, &manager},
        {0},
    };
    char **operands = read_flags(&init_command, argc, argv, flags, 0, 1);
    char hostname[256] = "";
    struct error error;

    gethostname(hostname, sizeof hostname - 1);
    hostname[strcspn(hostname, ".")] = '\0';

    const char *name = *operands ? *operands : hostname;
    struct path authority_path = path_in(directory_of(config).text, AUTHORITY_FILE);

    if (file_exists(authority_path.text) ||
        file_exists(path_in(directory_of(config).text, CREDENTIALS_FILE).text))
        die(EXIT_FAILURE,
            "this host belongs to a cluster already; to start afresh, stop its daemon, and empty "
            "%s and its directory",
            directory_of(config).text);
    if (!check_name(name, &error) || !check_name(cluster, &error) ||
        !address_parse(address ? address : name, &(struct address){0}, &error) ||
        !check_config(config, name, address, &error) ||
        !make_directory(directory_of(config).text, 0755, &error) ||
        !authority_create(authority_path.text, cluster, &error))
        die(EXIT_FAILURE, "%s", error.text);

    struct authority *authority = open_authority(authority_path.text);
    struct text heads = {0};

    text_printf(&heads, "\n[heads]\n%s = %s\n", name, address ? address : name);

    struct text bundle =
        bundle_make(authority, &(struct enrollment){name, ROLE_HEAD, DEFAULT_CERTIFICATE_DAYS,
                                                    false, heads.data});

    bundle_install(&bundle, config, &(struct identity){0});
    program_found_cluster(config, manager, false);
    printf("%s is the first head of %s. Keep a copy of %s somewhere safe: it enrolls hosts.\n"
           "Next: systemctl enable --now musterd\n",
           name, cluster, authority_path.text);
    authority_free(authority);
    text_free(&heads);
    return 0;
}

const struct subcommand init_command = {
    "init",
    "make a cluster, with this host as its first head",
    "usage: muster init [NAME] [--address HOST[:PORT]] [--cluster muster] [--manager USER]\n"
    "                   [--config " DEFAULT_CONFIG "]\n"
    "\n"
    "Makes the cluster's certificate authority, and this head's credentials, configuration and "
    "first\n"
    "state. NAME defaults to the host's, and the address to NAME. The cluster's name ends every "
    "job id.\n"
    "A configuration that is there already is used, and the heads that it lists may join "
    "unasked.\n"
    "\nexample: muster init head1 --manager ops\n",
    run,
};
