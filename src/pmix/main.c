/* main.c - muster-pmix: libpmix's server for one step on one node. What it must exchange with other
 * nodes goes through its launcher, which kills it when the tasks have ended.
 *
 * libpmix calls us on a thread of its own, and each rank's connection has one more. */
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pmix_server.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "pmix/namespace.h"
#include "step/messages.h"
#include "step/pmix_handover.h"

/* What libpmix waits for: a fence, or the data of a rank on another node. */
struct pmix_wait {
    uint32_t rank; /* PMIX_RANK_WILDCARD for a fence */
    pmix_modex_cbfunc_t resume;
    void *context;
    struct pmix_wait *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the waits, and for writing */
static struct pmix_wait *waits;
static StepLaunch *launch;
static struct ranks ranks;
static uint16_t server_port;

static void tell(const StepMessage *message)
{
    struct text packed = {0};

    step_message_add(&packed, message);
    pthread_mutex_lock(&lock);
    write_all(STDIN_FILENO, text_bytes(&packed));
    pthread_mutex_unlock(&lock);
    text_free(&packed);
}

static void tell_rank_data(RankData__Purpose purpose, uint32_t rank, char *data, size_t size)
{
    RankData message = RANK_DATA__INIT;

    message.purpose = purpose;
    message.rank = rank;
    message.data = (ProtobufCBinaryData){size, (uint8_t *)data};
    tell(&STEP_MESSAGE(RANK_DATA, rank_data, &message));
}

static void add_wait(uint32_t rank, pmix_modex_cbfunc_t resume, void *context)
{
    struct pmix_wait *wait = NEW(struct pmix_wait);

    *wait = (struct pmix_wait){rank, resume, context};
    pthread_mutex_lock(&lock);
    LL_APPEND(waits, wait);
    pthread_mutex_unlock(&lock);
}

static bool end_wait(uint32_t rank, ProtobufCBinaryData data)
{
    struct pmix_wait *wait;

    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR(waits, wait, rank, rank);
    if (wait)
        LL_DELETE(waits, wait);
    pthread_mutex_unlock(&lock);
    if (!wait)
        return false;

    uint8_t *copy = wire_copy_bytes(bytes_of(data)).data;

    wait->resume(PMIX_SUCCESS, (const char *)copy, data.len, wait->context, free, copy);
    free(wait);
    return true;
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t count, const pmix_info_t info[],
                              size_t info_count, char *data, size_t size,
                              pmix_modex_cbfunc_t resume, void *context)
{
    (void)info, (void)info_count;
    if (count != ranks.count && (count != 1 || procs[0].rank != PMIX_RANK_WILDCARD))
        return PMIX_ERR_NOT_SUPPORTED;
    add_wait(PMIX_RANK_WILDCARD, resume, context);
    tell_rank_data(RANK_DATA__PURPOSE__PMIX_FENCE, 0, data, size);
    return PMIX_SUCCESS;
}

static pmix_status_t on_question(const pmix_proc_t *proc, const pmix_info_t info[],
                                 size_t info_count, pmix_modex_cbfunc_t resume, void *context)
{
    (void)info, (void)info_count;
    if (!same(proc->nspace, must(getenv("PMIX_NAMESPACE"))) || proc->rank >= ranks.count)
        return PMIX_ERR_NOT_FOUND;
    add_wait(proc->rank, resume, context);
    tell_rank_data(RANK_DATA__PURPOSE__QUESTION, proc->rank, NULL, 0);
    return PMIX_SUCCESS;
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *unused, pmix_op_cbfunc_t resume,
                                  void *context)
{
    (void)unused, (void)resume, (void)context;
    tell_rank_data(RANK_DATA__PURPOSE__FINALIZED, proc->rank, NULL, 0);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *unused, int status, const char text[],
                              pmix_proc_t procs[], size_t count, pmix_op_cbfunc_t resume,
                              void *context)
{
    StepStop stop = STEP_STOP__INIT;

    (void)unused, (void)text, (void)procs, (void)count, (void)resume, (void)context;
    stop.end = STEP_RECORD__END__CANCELLED;
    stop.at_once = true;
    stop.reason =
        format_string("rank %" PRIu32 " has called MPI_Abort with %d", proc->rank, status);
    tell(&STEP_MESSAGE(STOP, stop, &stop));
    free(stop.reason);
    return PMIX_SUCCESS;
}

static void answer_question(pmix_status_t status, char *data, size_t size, void *node_of_rank)
{
    tell_rank_data(RANK_DATA__PURPOSE__ANSWER, (uint32_t)((uint32_t *)node_of_rank - ranks.nodes),
                   data, status == PMIX_SUCCESS ? size : 0);
}

static void take_rank_data(const RankData *data)
{
    pmix_proc_t proc;

    PMIX_LOAD_PROCID(&proc, must(getenv("PMIX_NAMESPACE")), data->rank);
    if (data->purpose == RANK_DATA__PURPOSE__PMIX_FENCE)
        end_wait(PMIX_RANK_WILDCARD, data->data);
    else if (data->purpose == RANK_DATA__PURPOSE__ANSWER)
        while (end_wait(data->rank, data->data))
            ;
    else if (data->rank < ranks.count && ranks.nodes[data->rank] == launch->shares[0]->node)
        PMIx_server_dmodex_request(&proc, answer_question, &ranks.nodes[data->rank]);
}

static void *join_rank(void *context)
{
    struct sockaddr_in address = {AF_INET, htons(server_port), {htonl(INADDR_LOOPBACK)}};
    int ends[] = {*(int *)context, socket(AF_INET, SOCK_STREAM, 0)};
    bool is_connected = connect(ends[1], (void *)&address, sizeof address) == 0;

    ARRAY_EACH (end, ends) {
        setsockopt(*end, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        fcntl(*end, F_SETFL, O_NONBLOCK);
    }
    if (is_connected)
        join_streams(ends[0], ends[0], ends[1]);
    ARRAY_EACH (end, ends)
        close(*end);
    free(context);
    return NULL;
}

static void detach(void *(*run)(void *), void *context)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, context) != 0)
        die(EXIT_FAILURE, "cannot start a thread");
    pthread_detach(thread);
}

static void *keep_door(void *unused)
{
    for (int fd; (fd = accept(PMIX_DOOR_FD, NULL, NULL)) >= 0;)
        detach(join_rank, memcpy(NEW(int), &fd, sizeof fd));
    return unused;
}

static uint16_t find_port(void)
{
    char **variables = NULL;
    pmix_proc_t proc;
    uint16_t port = 0;

    PMIX_LOAD_PROCID(&proc, must(getenv("PMIX_NAMESPACE")), 0);
    check_pmix(PMIx_server_setup_fork(&proc, &variables), "say where it listens");
    for (char **variable = variables; *variable; free(*variable++))
        if (starts_with(*variable, "PMIX_SERVER_URI"))
            port = (uint16_t)number_after(strrchr(*variable, ':'), ":");
    free(variables);
    return port;
}

/* Nodes that share a host share TMPDIR too, so each step has a folder of its own on each. */
static void start_server(void)
{
    static pmix_server_module_t module = {.client_finalized = on_finalized,
                                          .abort = on_abort,
                                          .fence_nb = on_fence,
                                          .direct_modex = on_question};
    char *folder = format_string("%s/.pmix.%" PRId64 ".%" PRIu32, getenv("TMPDIR"), launch->number,
                                 launch->shares[0]->node);
    pmix_info_t settings[5] = {0};
    struct error error;

    if (!make_directory(folder, 0700, &error))
        die(EXIT_FAILURE, "%s", error.text);
    setenv("TMPDIR", folder, true);
    setenv("PMIX_MCA_gds", "hash", true);
    setenv("PMIX_MCA_psec", "native", true);
    setenv("HWLOC_PLUGINS_PATH", "", true); /* they find devices that nobody asks about, slowly */
    PMIx_Info_load(&settings[0], PMIX_SERVER_NSPACE, PMIX_SERVER_NAME, PMIX_STRING);
    PMIx_Info_load(&settings[1], PMIX_SERVER_RANK, &(pmix_rank_t){0}, PMIX_PROC_RANK);
    PMIx_Info_load(&settings[2], PMIX_SERVER_TMPDIR, folder, PMIX_STRING);
    PMIx_Info_load(&settings[3], PMIX_HOSTNAME, launch->node, PMIX_STRING);
    PMIx_Info_load(&settings[4], PMIX_TCP_DISABLE_IPV6, &(bool){true}, PMIX_BOOL);
    check_pmix(PMIx_server_init(&module, settings, COUNT(settings)), "start");
    register_step(must(getenv("PMIX_NAMESPACE")), launch, &ranks);
    server_port = find_port();
    detach(keep_door, NULL);
    free(folder);
}

static void take(void *unused, const StepMessage *message)
{
    (void)unused;
    if (message->kind_case == STEP_MESSAGE__KIND_BEGUN) {
        launch = wire_copy(message->begun);
        ranks = ranks_of(launch, launch->spec->plane);
        start_server();
    } else if (message->kind_case == STEP_MESSAGE__KIND_RANK_DATA) {
        take_rank_data(message->rank_data);
    }
}

int main(void)
{
    struct text in = {0};

    if (!getenv("PMIX_NAMESPACE") || isatty(STDIN_FILENO))
        die(2, "only muster-step starts " PMIX_PROGRAM "; use srun");
    while (read_some(STDIN_FILENO, &in))
        step_messages_take(&in, take, NULL);
    _exit(0);
}
