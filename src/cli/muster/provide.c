/* provide.c - a provider for elastic queues whose nodes are agents of the local cluster. */
#include <unistd.h>

#include "base/log.h"
#include "cli/muster/command.h"
#include "cli/muster/create.h"
#include "cli/muster/local.h"
#include "cli/muster/programs.h"
#include "net/host.h"

#define LEASE_FILE "lease"         /* in a node's folder, with its id */
#define RETURNED_FOLDER "returned" /* has an empty file for each id */

static struct cluster_shape read_sizes(char **words)
{
    struct cluster_shape shape = {0};
    struct error error;

    for (char *value; (value = *words); words++) {
        const char *name = strsep(&value, "=");
        int64_t *number = same(name, "ncpus")   ? &shape.ncpus
                          : same(name, "ngpus") ? &shape.ngpus
                                                : NULL;

        if (!value)
            die(EXIT_USAGE, "\"%s\" is not NAME=VALUE", name);
        if ((number && !parse_integer(value, 0, MAX_CPUS, number, &error)) ||
            (same(name, "mem") && !parse_size(value, &shape.mem_bytes, &error)))
            die(EXIT_USAGE, "%s: %s", name, error.text);
    }
    return shape;
}

static bool has_lease(const struct daemon *node, const char *id)
{
    struct text stored = {0};
    struct error unused;
    bool has = read_file(daemon_file(node, LEASE_FILE).text, KIB, &stored, &unused) &&
               same(stored.data, id);

    text_free(&stored);
    return has;
}

static void save_or_die(const char *folder, const char *name, const char *content)
{
    struct error error;

    if (!make_directory(folder, geteuid() == 0 ? 0755 : 0700, &error) ||
        !save_file(path_in(folder, name).text, 0644,
                   (struct bytes){(const uint8_t *)content, strlen(content)}, &error))
        die(EXIT_FAILURE, "%s", error.text);
}

static void bring_up(const char *directory, struct daemon *node, const char *id, char **sizes)
{
    struct cluster_shape shape = read_sizes(sizes);

    if (file_exists(path_in(path_in(directory, RETURNED_FOLDER).text, id).text))
        die(EXIT_FAILURE, "lease %s has been returned", id);
    if (!daemon_pid(path_in(directory, LOGIN_NAME).text))
        die(EXIT_FAILURE, "the cluster in %s is down", directory);
    if (file_exists(daemon_file(node, CONFIG_FILE).text) && !has_lease(node, id))
        die(EXIT_FAILURE, "%s belongs to another lease, or to none", node->folder.text);
    if (node->pid)
        return;
    save_or_die(node->folder.text, LEASE_FILE, id);
    add_local_node(directory, node->name, &shape);
    node->pid = program_start(ROLE_NODE, daemon_file(node, CONFIG_FILE).text,
                              daemon_file(node, "log").text);
    daemon_await_start(node); /* so that a repeated call finds it running */
}

static void bring_down(const char *directory, struct daemon *node, const char *id)
{
    save_or_die(path_in(directory, RETURNED_FOLDER).text, id, "");
    if (!has_lease(node, id))
        return;
    daemons_stop(&(struct daemons){node, 1}, false);
    if (file_exists(daemon_file(node, CREDENTIALS_FILE).text))
        program_run(ROLE_NODE, daemon_file(node, CONFIG_FILE).text,
                    (const char *[]){"--kill-jobs", NULL}, NULL);
    remove_tree(node->folder.text);
}

static int run(int argc, char **argv)
{
    const char *config = getenv("MUSTER_CONFIG");
    const char *given = NULL;
    char **operands = read_flags(&provide_command, argc, argv,
                                 (const struct flag[]){{"dir", FLAG_TEXT, &given}, {0}}, 3, argc);
    struct path directory =
        local_directory(given || !config ? given : directory_of(directory_of(config).text).text);
    struct daemon node = {.role = ROLE_NODE, .folder = path_in(directory.text, operands[2])};
    struct error error;

    if (!same(operands[0], "up") && !same(operands[0], "down"))
        die(EXIT_USAGE, "\"%s\" is neither up nor down", operands[0]);
    if (!check_name(operands[2], &error) ||
        (strchr(operands[1], '/') && !fail(&error, "an id has no '/'")))
        die(EXIT_USAGE, "%s", error.text);
    local_require(directory.text);
    local_lock(directory.text);
    memcpy(node.name, operands[2], strlen(operands[2]));
    node.pid = daemon_pid(node.folder.text);
    if (same(operands[0], "up"))
        bring_up(directory.text, &node, operands[1], operands + 3);
    else
        bring_down(directory.text, &node, operands[1]);
    return 0;
}

const struct subcommand provide_command = {
    "provide",
    "start and stop local agents for elastic queues",
    "usage: muster provide up ID NODE [NAME=VALUE...] [--dir D]\n"
    "       muster provide down ID NODE [--dir D]\n"
    "\n"
    "The leader of a local cluster runs this once it is told to:\n"
    "    qmgr -c 'set server provision_command = \"muster provide\"'\n"
    "A call may be repeated, and an ID that has been brought down never comes up again.\n"
    "\nexample: muster provide up trial-1 n9 ncpus=4\n",
    run,
};
