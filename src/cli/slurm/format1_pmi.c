#include "cli/slurm/format1_pmi.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/socket.h"
#include "cli/slurm/slurm.h"

enum {
    READ_BYTES = 4096,
    JOIN_TRIES = 6000,
    RETRY_MS = 10,
};

typedef void line_fn(void *context, int fd, char *line);

/* Returns false, and closes the source, at its end. */
static bool read_lines(struct pollfd *source, struct text *kept, line_fn *take, void *context)
{
    ssize_t count = read(source->fd, text_reserve(kept, READ_BYTES), READ_BYTES);

    text_grow(kept, count > 0 ? (size_t)count : 0);
    for (char *end; (end = strchr(kept->data, '\n'));) {
        *end = '\0';
        take(context, source->fd, kept->data);
        text_drop_front(kept, (size_t)(end - kept->data) + 1);
    }
    if (count > 0)
        return true;
    close(source->fd);
    source->fd = -1;
    text_free(kept);
    return false;
}

struct mpi_rank {
    int funnel, fd;
};

struct server {
    int64_t size;
    void *pairs; /* a tree of "KEY=VALUE" */
    struct mpi_rank *waiting;
    size_t waiting_count;
};

static int by_key(const void *a, const void *b)
{
    size_t left = strcspn(a, "="), right = strcspn(b, "=");

    return bytes_compare((struct bytes){a, left}, (struct bytes){b, right});
}

/* The value of " NAME=VALUE" in a line. The caller frees it. */
static char *argument(const char *line, const char *label)
{
    const char *found = strstr(line, label);

    found = found ? found + strlen(label) : "";
    return must(strndup(found, strcspn(found, " ")));
}

static void put(struct server *server, const char *key, const char *value)
{
    char *pair = format_string("%s=%s", key, value);
    char **stored = must(tsearch(pair, &server->pairs, by_key));

    if (*stored != pair) {
        free(*stored);
        *stored = pair;
    }
}

static void await_others(struct server *server, struct mpi_rank rank)
{
    server->waiting[server->waiting_count++] = rank;
    if ((int64_t)server->waiting_count < server->size)
        return;
    while (server->waiting_count > 0) {
        rank = server->waiting[--server->waiting_count];
        dprintf(rank.funnel, "%d cmd=barrier_out\n", rank.fd);
    }
}

static void abort_step(const char *command)
{
    complain("error: a rank has sent PMI's \"%s\", so the step ends", command);
    kill(getppid(), SIGTERM);
}

static void answer(void *context, int funnel, char *line)
{
    static const char *const fixed[][2] = {
        {"init", "response_to_init pmi_version=1 pmi_subversion=1 rc=0"},
        {"get_maxes", "maxes kvsname_max=256 keylen_max=64 vallen_max=1024"},
        {"get_appnum", "appnum appnum=0"},
        {"get_my_kvsname", "my_kvsname kvsname=step"},
        {"put", "put_result rc=0 msg=success"},
        {"finalize", "finalize_ack"}};
    struct server *server = context;
    int fd = (int)strtol(line, NULL, 10);
    char *command = argument(line, " cmd="), *key = argument(line, " key="),
         *value = argument(line, " value=");
    char *const *pair = tfind(key, &server->pairs, by_key);
    const char *reply = NULL;

    for (size_t i = 0; i < COUNT(fixed); i++)
        reply = same(fixed[i][0], command) ? fixed[i][1] : reply;
    if (same(command, "put"))
        put(server, key, value);
    if (reply)
        dprintf(funnel, "%d cmd=%s\n", fd, reply);
    else if (same(command, "get"))
        dprintf(funnel, "%d cmd=get_result rc=%s value=%s\n", fd,
                pair ? "0 msg=success" : "-1 msg=not_found",
                pair ? strchr(*pair, '=') + 1 : "unknown");
    else if (same(command, "get_universe_size"))
        dprintf(funnel, "%d cmd=universe_size size=%" PRId64 "\n", fd, server->size);
    else if (same(command, "barrier_in"))
        await_others(server, (struct mpi_rank){funnel, fd});
    else
        abort_step(command);
    free(command);
    free(key);
    free(value);
}

static void map_ranks(struct server *server, const struct layout *tasks)
{
    struct text map = {0};

    text_printf(&map, "(vector");
    for (size_t i = 0, run; i < tasks->nodes.count; i += run) {
        run = layout_run(tasks, i);
        text_printf(&map, ",(%zu,%zu,%" PRId64 ")", i, run, tasks->counts[i]);
    }
    text_printf(&map, ")");
    put(server, "PMI_process_mapping", map.data);
    text_free(&map);
}

void serve_pmi(const struct layout *tasks, const int *funnels)
{
    size_t count = tasks->nodes.count;
    struct server server = {layout_total(tasks), NULL,
                            NEW_ARRAY(struct mpi_rank, (size_t)layout_total(tasks))};
    struct pollfd *sources = NEW_ARRAY(struct pollfd, count);
    struct text *kept = NEW_ARRAY(struct text, count);

    map_ranks(&server, tasks);
    for (size_t i = 0; i < count; i++)
        sources[i] = (struct pollfd){funnels[i], POLLIN};
    for (size_t open = count; open > 0 && poll(sources, count, -1) > 0;)
        for (size_t i = 0; i < count; i++)
            open -= sources[i].revents && !read_lines(&sources[i], &kept[i], answer, &server);
    tdestroy(server.pairs, free);
    free(server.waiting);
    free(sources);
    free(kept);
}

static struct path funnel_path(void)
{
    const char *scratch = getenv("TMPDIR");
    char name[64];

    snprintf(name, sizeof name, ".pmi.%" PRId64 ".%" PRId64, number_in("SLURM_SRUN_PID", 0),
             number_in("SLURM_NODEID", 0));
    return path_in(scratch ? scratch : "/tmp", name);
}

static void pass_line(void *unused, int from, char *line)
{
    char *text;
    int to = (int)strtol(line, &text, 10);

    (void)unused;
    if (from == STDIN_FILENO)
        dprintf(to, "%s\n", text + (*text == ' '));
    else
        dprintf(STDOUT_FILENO, "%d %s\n", from, line);
}

/* The sources are the listener, srun, and the ranks. */
int run_funnel(void)
{
    size_t ranks = (size_t)number_in("SLURM_STEP_NODE_TASKS", 1), count = 2, ended = 0;
    struct pollfd *sources = NEW_ARRAY(struct pollfd, count + ranks);
    struct text *kept = NEW_ARRAY(struct text, count + ranks);

    signal(SIGPIPE, SIG_IGN);
    sources[0] = (struct pollfd){unix_listen(funnel_path().text), POLLIN};
    sources[1] = (struct pollfd){STDIN_FILENO, POLLIN};
    while (sources[0].fd >= 0 && sources[1].fd >= 0 && ended < ranks &&
           poll(sources, count, -1) > 0) {
        for (size_t i = 1; i < count; i++)
            ended += sources[i].revents && !read_lines(&sources[i], &kept[i], pass_line, NULL);

        int fd = sources[0].revents && count < 2 + ranks ? accept(sources[0].fd, NULL, NULL) : -1;

        if (fd >= 0)
            sources[count++] = (struct pollfd){fd, POLLIN};
    }
    unlink(funnel_path().text);
    for (size_t i = 0; i < count; i++)
        text_free(&kept[i]);
    free(sources);
    free(kept);
    return ended < ranks;
}

void join_funnel(int64_t rank)
{
    int fd;

    for (int try = 0; (fd = unix_connect(funnel_path().text)) < 0; try++) {
        if (try == JOIN_TRIES)
            fatal(EXIT_FAILURE, "cannot reach PMI at %s: %m", funnel_path().text);
        sleep_ms(RETRY_MS);
    }
    fcntl(fd, F_SETFD, 0);
    fcntl(fd, F_SETFL, 0);
    set_number("PMI_FD", fd);
    set_number("PMI_RANK", rank);
    set_number("PMI_SIZE", number_in("SLURM_STEP_NUM_TASKS", 1));
}
