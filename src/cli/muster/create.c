#include "cli/muster/create.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "cli/muster/local.h"
#include "net/authority.h"

/* Below the ports that the kernel hands out, so that none is taken while its head is down. */
enum {
    FIRST_PORT = 10000,
    PORT_COUNT = 22000,
    PORT_TRIES = 1000,
    CERTIFICATE_DAYS = 3650,
};

struct layout {
    const char *directory;
    struct authority *authority;
    struct text heads; /* the sections that every configuration ends with */
};

/* The socket stays open, so that the next call cannot choose the same port. */
static int reserve_port(uint16_t *port)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    for (int i = 0; fd >= 0 && i < PORT_TRIES; i++) {
        *port = (uint16_t)(FIRST_PORT + arc4random_uniform(PORT_COUNT));

        struct sockaddr_in address = {AF_INET, htons(*port), {htonl(INADDR_LOOPBACK)}};

        if (bind(fd, (const void *)&address, sizeof address) == 0)
            return fd;
    }
    die(EXIT_FAILURE, "cannot find a free port on 127.0.0.1: %m");
}

static void list_heads(struct text *sections, const struct cluster_shape *shape)
{
    int64_t count = shape->heads + shape->witness;
    int *sockets = NEW_ARRAY(int, (size_t)count);
    uint16_t port;

    text_printf(sections, "\n[heads]\n");
    for (int64_t i = 0; i < count; i++) {
        sockets[i] = reserve_port(&port);
        if (i < shape->heads)
            text_printf(sections, "head%" PRId64 " = 127.0.0.1:%u\n", i + 1, port);
        else
            text_printf(sections, "\n[witness]\nwitness = 127.0.0.1:%u\n", port);
    }
    for (int64_t i = 0; i < count; i++)
        close(sockets[i]);
    free(sockets);
}

static struct daemon add_daemon(const struct layout *layout, enum role role, const char *prefix,
                                int64_t number, const char *sections)
{
    struct daemon daemon = {.role = role};
    struct text pem = {0};
    struct text config = {0};
    struct error error;

    snprintf(daemon.name, sizeof daemon.name, "%s%.0" PRId64, prefix,
             number); /* 0 prints as nothing */
    daemon.folder = path_in(layout->directory, daemon.name);
    text_printf(&config, "[host]\ndirectory = .\n%s%s%s",
                role == ROLE_WITNESS ? "" : "socket = socket\n", sections, layout->heads.data);
    if (!make_directory(daemon.folder.text, geteuid() == 0 ? 0755 : 0700, &error) ||
        !authority_issue(layout->authority, daemon.name, role, CERTIFICATE_DAYS, &pem, &error) ||
        !save_file(path_in(daemon.folder.text, CREDENTIALS_FILE).text, 0600, text_bytes(&pem),
                   &error) ||
        !save_file(path_in(daemon.folder.text, CONFIG_FILE).text, 0644, text_bytes(&config),
                   &error))
        die(EXIT_FAILURE, "%s", error.text);
    text_free(&pem);
    text_free(&config);
    return daemon;
}

static struct text node_section(const struct cluster_shape *shape)
{
    const struct {
        const char *name;
        int64_t value;
    } sizes[] = {{"ncpus", shape->ncpus}, {"ngpus", shape->ngpus}, {"sockets", shape->sockets}};
    struct text section = {0};

    text_printf(&section, "\n[node]\n");
    ARRAY_EACH (size, sizes)
        if (size->value)
            text_printf(&section, "%s = %" PRId64 "\n", size->name, size->value);
    if (shape->mem_bytes)
        text_printf(&section, "mem = %s\n", show_size(shape->mem_bytes).text);
    return section;
}

static struct text describe(const struct cluster_shape *shape)
{
    struct text text = node_section(shape);

    text_printf(&text, "\n[cluster]\nheads = %" PRId64 "\nwitness = %d\nnodes = %" PRId64 "\n",
                shape->heads, shape->witness, shape->nodes);
    return text;
}

static void found(const struct daemon *first_head)
{
    const struct passwd *user = getpwuid(geteuid());
    char *manager = user ? copy_string(user->pw_name) : format_string("%u", geteuid());

    daemon_run(first_head, (const char *[]){"--found", manager, "--root-jobs", NULL});
    free(manager);
}

void create_local_cluster(const char *directory, const struct cluster_shape *shape)
{
    struct path authority = path_in(directory, AUTHORITY_FILE);
    struct layout layout = {directory};
    struct text sizes = node_section(shape);
    struct text marker = describe(shape);
    struct error error;

    if (file_exists(path_in(directory, "head1/state").text) ||
        file_exists(path_in(directory, CONFIG_FILE).text))
        die(EXIT_FAILURE, "%s holds a cluster's files, but no %s; choose another --dir", directory,
            MARKER_FILE);
    if (!authority_create(authority.text, "muster", &error) ||
        !(layout.authority = authority_load(authority.text, &error)))
        die(EXIT_FAILURE, "%s", error.text);
    list_heads(&layout.heads, shape);

    struct daemon first_head = add_daemon(&layout, ROLE_HEAD, "head", 1, "");

    for (int64_t i = 2; i <= shape->heads; i++)
        add_daemon(&layout, ROLE_HEAD, "head", i, "");
    if (shape->witness)
        add_daemon(&layout, ROLE_WITNESS, "witness", 0, "");
    for (int64_t i = 1; i <= shape->nodes; i++)
        add_daemon(&layout, ROLE_NODE, "n", i, sizes.data);
    add_daemon(&layout, ROLE_LOGIN, LOGIN_NAME, 0, "");
    found(&first_head);
    if (!save_file(path_in(directory, MARKER_FILE).text, 0644, text_bytes(&marker), &error))
        die(EXIT_FAILURE, "%s", error.text);

    authority_free(layout.authority);
    text_free(&layout.heads);
    text_free(&sizes);
    text_free(&marker);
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
