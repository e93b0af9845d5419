#include "cli/muster/create.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "cli/muster/bundle.h"
#include "cli/muster/local.h"
#include "cli/muster/programs.h"

/* Below the ports that the kernel hands out, so that none is taken while its head is down. */
enum {
    FIRST_PORT = 10000,
    PORT_COUNT = 22000,
    PORT_TRIES = 1000,
    MAX_REAL_NODES = 32, /* of those that a policy names */
};

static bool port_is_free(uint16_t port)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool is_free = fd >= 0 && bind(fd, (const void *)&address, sizeof address) == 0;

    if (fd >= 0)
        close(fd);
    return is_free;
}

HeadRecord *new_local_head(const char *name, bool witness, HeadRecord *const *others, size_t count)
{
    for (int try = 0; try < PORT_TRIES; try++) {
        uint16_t port = (uint16_t)(FIRST_PORT + arc4random_uniform(PORT_COUNT));
        bool usable = port_is_free(port);
        char address[32];

        snprintf(address, sizeof address, "127.0.0.1:%u", port);
        for (size_t i = 0; i < count; i++)
            usable &= !same(others[i]->address, address);
        if (usable)
            return new_head(name, address, witness);
    }
    die(EXIT_FAILURE, "cannot find a free port on 127.0.0.1; is the loopback interface up?");
}

static struct shown numbered(const char *prefix, int64_t number)
{
    struct shown name;

    snprintf(name.text, sizeof name.text, "%s%" PRId64, prefix, number);
    return name;
}

static void add_daemon(const char *directory, const struct authority *authority, const char *name,
                       enum role role, const char *sections)
{
    struct text bundle = bundle_make(
        authority, &(struct enrollment){name, role, DEFAULT_CERTIFICATE_DAYS, true, sections});
    struct path folder = path_in(directory, name);
    struct error error;

    if (!make_directory(folder.text, geteuid() == 0 ? 0755 : 0700, &error))
        die(EXIT_FAILURE, "%s", error.text);
    bundle_install(&bundle, path_in(folder.text, CONFIG_FILE).text, &(struct identity){0});
}

static void print_node_section(struct text *text, const struct cluster_shape *shape)
{
    const struct {
        const char *name;
        int64_t value;
    } sizes[] = {{"ncpus", shape->ncpus}, {"ngpus", shape->ngpus}, {"sockets", shape->sockets}};

    text_printf(text, "\n[node]\n");
    ARRAY_EACH (size, sizes)
        if (size->value)
            text_printf(text, "%s = %" PRId64 "\n", size->name, size->value);
    if (shape->mem_bytes)
        text_printf(text, "mem = %s\n", show_size(shape->mem_bytes).text);
}

static struct text describe(const struct cluster_shape *shape)
{
    struct text text = {0};

    text_printf(&text, "heads = %" PRId64 "\nwitness = %d\nnodes = %" PRId64 "\n", shape->heads,
                shape->witness, shape->nodes);
    print_node_section(&text, shape);
    return text;
}

/* A node that has the name of one of the cluster's own files cannot have a folder. */
static bool can_be_real(const char *directory, const struct words *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (file_exists(path_in(directory, names->all[i]).text) || same(names->all[i], MARKER_FILE))
            return false;
    return names->count <= MAX_REAL_NODES;
}

static void add_fleet(const char *directory, const struct authority *authority,
                      const struct words *names, const char *sections)
{
    struct text list = {0};
    struct error error;

    add_daemon(directory, authority, FLEET_NAME, ROLE_NODE, sections);
    hostlist_compress(&list, names->all, names->count);
    if (!save_file(path_in(directory, FLEET_NAME "/" FLEET_FILE).text, 0644, text_bytes(&list),
                   &error))
        die(EXIT_FAILURE, "%s", error.text);
    text_free(&list);
}

static void add_daemons(const char *directory, const struct authority *authority,
                        const struct cluster_shape *shape)
{
    HeadRecord *heads[MAX_HEADS];
    struct text sections = {0};
    size_t count = 0;

    for (; count < (size_t)shape->heads; count++)
        heads[count] =
            new_local_head(numbered("head", (int64_t)count + 1).text, false, heads, count);
    if (shape->witness) {
        heads[count] = new_local_head("witness", true, heads, count);
        count++;
    }
    config_print_heads(&sections, heads, count);
    for (size_t i = 0; i < count; i++) {
        add_daemon(directory, authority, heads[i]->name,
                   heads[i]->witness ? ROLE_WITNESS : ROLE_HEAD, sections.data);
        wire_free(heads[i]);
    }
    add_daemon(directory, authority, LOGIN_NAME, ROLE_LOGIN, sections.data);
    print_node_section(&sections, shape);
    if (can_be_real(directory, &shape->names))
        for (size_t i = 0; i < shape->names.count; i++)
            add_daemon(directory, authority, shape->names.all[i], ROLE_NODE, sections.data);
    else
        add_fleet(directory, authority, &shape->names, sections.data);
    for (int64_t i = 1; i <= shape->nodes && !shape->names.count; i++)
        add_daemon(directory, authority, numbered("n", i).text, ROLE_NODE, sections.data);
    text_free(&sections);
}

void create_local_cluster(const char *directory, const struct cluster_shape *shape)
{
    struct path authority_path = path_in(directory, AUTHORITY_FILE);
    struct text marker = describe(shape);
    struct error error;

    if (file_exists(authority_path.text))
        die(EXIT_FAILURE,
            "%s holds a cluster's files, but no %s; empty it, or choose another --dir", directory,
            MARKER_FILE);
    if (!authority_create(authority_path.text, "muster", &error))
        die(EXIT_FAILURE, "%s", error.text);

    struct authority *authority = open_authority(authority_path.text);

    add_daemons(directory, authority, shape);
    program_found_cluster(path_in(directory, "head1/" CONFIG_FILE).text, NULL, true);
    if (!save_file(path_in(directory, MARKER_FILE).text, 0644, text_bytes(&marker), &error))
        die(EXIT_FAILURE, "%s", error.text);
    authority_free(authority);
    text_free(&marker);
}

void add_local_node(const char *directory, const char *name, const struct cluster_shape *shape)
{
    struct authority *authority = open_authority(path_in(directory, AUTHORITY_FILE).text);
    struct text sections = {0};
    struct config login;
    struct error error;

    if (!config_load(&login, path_in(directory, LOGIN_NAME "/" CONFIG_FILE).text, &error))
        die(EXIT_FAILURE, "%s", error.text);
    config_print_heads(&sections, login.heads, login.head_count);
    print_node_section(&sections, shape);
    add_daemon(directory, authority, name, ROLE_NODE, sections.data);
    text_free(&sections);
    config_free(&login);
    authority_free(authority);
}

bool local_cluster_has_shape(const char *directory, const struct cluster_shape *shape)
{
    struct text wanted = describe(shape);
    struct text marker = {0};
    struct error unused;
    bool has = read_file(path_in(directory, MARKER_FILE).text, wanted.size, &marker, &unused) &&
               same(marker.data, wanted.data);

    text_free(&wanted);
    text_free(&marker);
    return has;
}
