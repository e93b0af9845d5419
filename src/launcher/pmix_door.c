/* pmix_door.c - PMIx for the step's tasks, at no cost to those that have no use for it.
 *
 * Starting libpmix takes many times as long as the rest of a step. So the tasks are told of a port
 * that we listen on, and muster-pmix is started when the first of them knocks. */
#include <fcntl.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "base/socket.h"
#include "launcher/launcher.h"
#include "step/pmix_handover.h"

struct pmix_door {
    struct launcher *launcher;
    int listener; /* -1 once it is muster-pmix's */
    int server;   /* a socket to that, or -1 */
    struct text in, out;
};

/* These are what PMIx_server_setup_fork() sets. Clients of each version look for their own URI. */
static void describe_server(const StepLaunch *launch, uint16_t port)
{
    struct words variables = {0};

    EACH_ITEM (version, "2,21,3,4,41")
        words_printf(&variables, "PMIX_SERVER_URI%s=" PMIX_SERVER_NAME ".0;tcp4://127.0.0.1:%u",
                     version.text, port);
    words_printf(&variables, "PMIX_NAMESPACE=muster.%s.%" PRId64, getenv("SLURM_JOB_ID"),
                 launch->number);
    words_printf(&variables, "PMIX_HOSTNAME=%s", launch->node);
    words_printf(&variables, "PMIX_SECURITY_MODE=native");
    words_printf(&variables, "PMIX_GDS_MODULE=hash");
    words_printf(&variables, "PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_NON_DESC");
    set_variables(&variables);
}

struct pmix_door *pmix_open(struct launcher *launcher)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || bind(fd, (void *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (void *)&address, &(socklen_t){sizeof address}) < 0) {
        complain("warning: %s offers no PMIx, since it cannot listen on loopback: %m",
                 launcher->launch->node);
        return close_keeping_errno(fd), NULL;
    }

    struct pmix_door *door = NEW(struct pmix_door);

    *door = (struct pmix_door){launcher, fd, -1};
    describe_server(launcher->launch, ntohs(address.sin_port));
    return door;
}

/* It takes none of the signals that are meant for the tasks, since ours stay blocked. */
static void start_server(void *context)
{
    struct pmix_door *door = context;
    struct path program = path_in(programs_directory().text, PMIX_PROGRAM);
    struct words environment = {0};
    int ends[2] = {-1, -1};

    EACH_ITEM (name, "PMIX_NAMESPACE,TMPDIR,PBS_NODEFILE")
        words_printf(&environment, "%s=%s", name.text, getenv(name.text));
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 && fork() == 0) {
        dup2(ends[1], STDIN_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        dup2(dup(door->listener), PMIX_DOOR_FD);
        close_range(PMIX_DOOR_FD + 1, ~0U, 0);
        execle(program.text, PMIX_PROGRAM, NULL, environment.all);
        die(EXIT_FAILURE, "cannot run %s: %m", program.text);
    }
    words_free(&environment);
    close_keeping_errno(ends[1]);
    fcntl(door->server = ends[0], F_SETFL, O_NONBLOCK);
    door->listener = close_keeping_errno(door->listener);
    for (size_t i = 0; i < door->launcher->task_count; i++)
        door->launcher->tasks[i].is_in_mpi = true;

    struct text waiting = door->out;

    door->out = (struct text){0};
    step_message_add(&door->out, &STEP_MESSAGE(BEGUN, begun, (StepLaunch *)door->launcher->launch));
    text_add(&door->out, text_string(&waiting), waiting.size);
    text_free(&waiting);
}

static void take_from_server(void *context, const StepMessage *message)
{
    struct launcher *launcher = context;
    const RankData *data =
        message->kind_case == STEP_MESSAGE__KIND_RANK_DATA ? message->rank_data : NULL;

    if (data && data->purpose == RANK_DATA__PURPOSE__PMIX_FENCE) {
        enter_fence(launcher, data->purpose, bytes_of(data->data));
    } else if (data && data->purpose == RANK_DATA__PURPOSE__FINALIZED) {
        for (size_t i = 0; i < launcher->task_count; i++)
            launcher->tasks[i].is_in_mpi &= launcher->tasks[i].rank != data->rank;
    } else {
        send_up(launcher, message);
    }
}

void pmix_listen(void *context)
{
    struct pmix_door *door = context;

    if (door->server >= 0 &&
        !(read_some(door->server, &door->in) && write_some(door->server, &door->out)))
        door->server = close_keeping_errno(door->server);
    step_messages_take(&door->in, take_from_server, door->launcher);
}

void pmix_watch(struct pmix_door *door, struct readiness *turn)
{
    when_ready(turn, door->listener, POLLIN, start_server, door);
    when_ready(turn, door->server, POLLIN | (door->out.size ? POLLOUT : 0), pmix_listen, door);
}

void pmix_take(struct pmix_door *door, const StepMessage *message)
{
    if (door && (door->listener >= 0 || door->server >= 0))
        step_message_add(&door->out, message);
}
