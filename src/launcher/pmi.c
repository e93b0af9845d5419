/* pmi.c - versions 1 and 2 of the protocol through which MPICH's ranks find each other. Each rank
 * has a socket to its launcher, and after a fence every launcher has all pairs. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/socket.h"
#include "base/tree.h"
#include "base/units.h"
#include "base/words.h"
#include "launcher/launcher.h"

enum {
    MAX_VALUE_BYTES = 1024,
    MAX_REQUEST_TEXT = 1 << 20,
    LENGTH_DIGITS = 6, /* before each message of version 2 */
};

struct pmi_pair {
    char *key, *value;
    struct tree_link link;
};

struct pmi_server {
    struct launcher *launcher;
    struct tree pairs, node_pairs;
    struct text unfenced; /* keys and values, each ended by a NUL */
    size_t in_fence;
};

struct pmi_client {
    struct local_task *task;
    int fd;
    bool is_version2;
    struct text in;
    struct words request; /* each NAME=VALUE */
    char *awaited;        /* a key of the node's, or NULL */
};

static void put(struct tree *pairs, const char *key, const char *value)
{
    struct pmi_pair *pair = tree_find(pairs, &key);

    if (!pair) {
        pair = NEW(struct pmi_pair);
        pair->key = copy_string(key);
        tree_insert(pairs, pair);
    }
    replace_string(&pair->value, value);
}

static const char *get(const struct tree *pairs, const char *key)
{
    const struct pmi_pair *pair = tree_find(pairs, &key);

    return pair ? pair->value : NULL;
}

static uint32_t run_from(const struct ranks *ranks, uint32_t first)
{
    uint32_t end = first;

    while (end < ranks->count && ranks->nodes[end] == ranks->nodes[first])
        end++;
    return end - first;
}

/* Blocks of (first node, nodes, ranks on each). Without it, ranks find their neighbours by name. */
static void map_ranks(struct pmi_server *server)
{
    const struct ranks *ranks = &server->launcher->ranks;
    struct text map = {0};

    text_printf(&map, "(vector");
    for (uint32_t rank = 0; rank < ranks->count && map.size < MAX_VALUE_BYTES;) {
        uint32_t first = ranks->nodes[rank], each = run_from(ranks, rank), nodes = 0;

        for (; rank < ranks->count && ranks->nodes[rank] == first + nodes &&
               run_from(ranks, rank) == each;
             rank += each)
            nodes++;
        text_printf(&map, ",(%" PRIu32 ",%" PRIu32 ",%" PRIu32 ")", first, nodes, each);
    }
    text_printf(&map, ")");
    if (map.size < MAX_VALUE_BYTES)
        put(&server->pairs, "PMI_process_mapping", map.data);
    put(&server->pairs, "universeSize", show_integer(ranks->count).text);
    text_free(&map);
}

struct pmi_server *pmi_new(struct launcher *launcher)
{
    struct pmi_server *server = NEW(struct pmi_server);

    *server = (struct pmi_server){launcher, TREE(struct pmi_pair, link, by_text),
                                  TREE(struct pmi_pair, link, by_text)};
    map_ranks(server);
    return server;
}

int pmi_connect(struct local_task *task)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    task->pmi = NEW(struct pmi_client);
    *task->pmi = (struct pmi_client){task, ends[0]};
    return ends[1];
}

/* A rank waits for each answer, so its socket always has room. */
__attribute__((format(printf, 2, 3))) static void reply(const struct pmi_client *client,
                                                        const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *text = format_string_v(format, arguments);

    va_end(arguments);
    if (client->is_version2)
        dprintf(client->fd, "%-*zucmd=%s", LENGTH_DIGITS, strlen("cmd=") + strlen(text), text);
    else
        dprintf(client->fd, "cmd=%s\n", text);
    free(text);
}

static const char *argument(const struct pmi_client *client, const char *name)
{
    for (size_t i = 0; i < client->request.count; i++)
        if (starts_with(client->request.all[i], name) &&
            client->request.all[i][strlen(name)] == '=')
            return client->request.all[i] + strlen(name) + 1;
    return "";
}

static void publish(struct pmi_server *server, const struct pmi_client *client)
{
    const char *key = argument(client, "key"), *value = argument(client, "value");

    put(&server->pairs, key, value);
    text_printf(&server->unfenced, "%s%c%s%c", key, '\0', value, '\0');
}

static void await_others(struct pmi_server *server)
{
    struct text pairs = server->unfenced;

    if (++server->in_fence < server->launcher->task_count)
        return;
    server->in_fence = 0;
    server->unfenced = (struct text){0};
    enter_fence(server->launcher, RANK_DATA__PURPOSE__PMI_FENCE, text_bytes(&pairs));
    text_free(&pairs);
}

void pmi_leave_fence(struct pmi_server *server, struct bytes pairs)
{
    const char *key = NULL;

    EACH_WORD (word, pairs) {
        if (key)
            put(&server->pairs, key, word);
        key = key ? NULL : word;
    }
    for (size_t i = 0; i < server->launcher->task_count; i++) {
        const struct pmi_client *client = server->launcher->tasks[i].pmi;

        if (client)
            reply(client, client->is_version2 ? "kvs-fence-response;rc=0;" : "barrier_out");
    }
}

static void give_up(const struct pmi_client *client, const char *command)
{
    stop_step(client->task->launcher, STEP_RECORD__END__CANCELLED,
              same(command, "abort")
                  ? "rank %" PRIu32 " has called MPI_Abort"
                  : "rank %" PRIu32
                    " has asked PMI for what it lacks, such as MPI_Comm_spawn; use mpirun",
              client->task->rank);
}

static void answer_version1(struct pmi_server *server, struct pmi_client *client,
                            const char *command)
{
    const char *value = get(&server->pairs, argument(client, "key"));
    bool wants_version2 = same(argument(client, "pmi_version"), "2");

    if (same(command, "init")) {
        reply(client, "response_to_init rc=0 pmi_version=%d pmi_subversion=%d", 1 + wants_version2,
              !wants_version2);
        client->is_version2 = wants_version2;
    } else if (same(command, "get_maxes")) {
        reply(client, "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=%d", MAX_VALUE_BYTES);
    } else if (same(command, "get_appnum")) {
        reply(client, "appnum rc=0 appnum=0");
    } else if (same(command, "get_my_kvsname")) {
        reply(client, "my_kvsname rc=0 kvsname=%s.%s", getenv("SLURM_JOB_ID"),
              getenv("SLURM_STEP_ID"));
    } else if (same(command, "get_universe_size")) {
        reply(client, "universe_size rc=0 size=%" PRIu32, server->launcher->ranks.count);
    } else if (same(command, "put")) {
        publish(server, client);
        reply(client, "put_result rc=0 msg=success");
    } else if (same(command, "get")) {
        reply(client, "get_result rc=%s value=%s", value ? "0 msg=success" : "-1 msg=not_found",
              value ? value : "unknown");
    } else if (same(command, "barrier_in")) {
        await_others(server);
    } else if (same(command, "finalize")) {
        reply(client, "finalize_ack rc=0");
    } else {
        give_up(client, command);
    }
}

static void tell_value(const struct pmi_client *client, const char *command, const char *value)
{
    if (value)
        reply(client, "%s-response;rc=0;found=TRUE;value=%s;", command, value);
    else
        reply(client, "%s-response;rc=0;found=FALSE;", command);
}

static void tell_waiting_neighbours(const struct pmi_server *server)
{
    for (size_t i = 0; i < server->launcher->task_count; i++) {
        struct pmi_client *client = server->launcher->tasks[i].pmi;
        const char *value =
            client && client->awaited ? get(&server->node_pairs, client->awaited) : NULL;

        if (value) {
            tell_value(client, "info-getnodeattr", value);
            free(client->awaited);
            client->awaited = NULL;
        }
    }
}

static void answer_version2(struct pmi_server *server, struct pmi_client *client,
                            const char *command)
{
    const char *key = argument(client, "key");

    if (same(command, "fullinit")) {
        reply(client,
              "fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;rank=%" PRIu32 ";size=%" PRIu32
              ";appnum=0;debugged=FALSE;pmiverbose=FALSE;",
              client->task->rank, server->launcher->ranks.count);
    } else if (same(command, "job-getid")) {
        reply(client, "job-getid-response;rc=0;jobid=%s.%s;", getenv("SLURM_JOB_ID"),
              getenv("SLURM_STEP_ID"));
    } else if (same(command, "kvs-put")) {
        publish(server, client);
        reply(client, "kvs-put-response;rc=0;");
    } else if (same(command, "kvs-get") || same(command, "info-getjobattr")) {
        tell_value(client, command, get(&server->pairs, key));
    } else if (same(command, "kvs-fence")) {
        await_others(server);
    } else if (same(command, "info-putnodeattr")) {
        put(&server->node_pairs, key, argument(client, "value"));
        reply(client, "info-putnodeattr-response;rc=0;");
        tell_waiting_neighbours(server);
    } else if (same(command, "info-getnodeattr")) {
        if (get(&server->node_pairs, key) || !same_ignoring_case(argument(client, "wait"), "true"))
            tell_value(client, command, get(&server->node_pairs, key));
        else
            replace_string(&client->awaited, key);
    } else if (same(command, "finalize")) {
        reply(client, "finalize-response;rc=0;");
    } else {
        give_up(client, command);
    }
}

/* A separator that is doubled stands for itself, and is kept so, as it goes back out. */
static void split_request(struct pmi_client *client, const char *text, size_t size)
{
    char separator = client->is_version2 ? ';' : ' ';

    words_free(&client->request);
    for (size_t first = 0, end = 0; first < size; first = ++end) {
        while (end < size && (text[end] != separator || (client->is_version2 && end + 1 < size &&
                                                         text[end + 1] == separator)))
            end += text[end] == separator ? 2 : 1;
        words_add(&client->request, must(strndup(text + first, end - first)));
    }
}

static bool take_request(struct pmi_client *client)
{
    const char *text = text_string(&client->in), *line_end = strchr(text, '\n');
    char digits[LENGTH_DIGITS + 1] = "";
    size_t skipped = client->is_version2 ? LENGTH_DIGITS : 0;

    strncpy(digits, text, LENGTH_DIGITS);

    size_t size = client->is_version2 ? strtoul(digits, NULL, 10) % MAX_REQUEST_TEXT
                                      : (size_t)(line_end ? line_end - text : 0);

    if (client->is_version2 ? client->in.size < skipped + size : !line_end)
        return false;
    split_request(client, text + skipped, size);
    text_drop_front(&client->in, skipped + size + !client->is_version2);
    return true;
}

static void serve(void *context)
{
    struct pmi_client *client = context;
    struct pmi_server *server = client->task->launcher->pmi;

    if (!read_some(client->fd, &client->in) || client->in.size > MAX_REQUEST_TEXT)
        client->fd = close_keeping_errno(client->fd);
    while (take_request(client)) {
        const char *command = argument(client, "cmd");

        client->task->is_in_mpi = !same(command, "finalize");
        (client->is_version2 ? answer_version2 : answer_version1)(server, client, command);
    }
}

void pmi_watch(struct local_task *task, struct readiness *turn)
{
    when_ready(turn, task->pmi->fd, POLLIN, serve, task->pmi);
}
