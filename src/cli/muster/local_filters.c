#include "cli/muster/local_filters.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "wire/filter_source.h"
#include "wire/stream.h"

void local_filters_stop(struct local_filters *filters)
{
    if (filters->socket < 0)
        return;
    close(filters->socket);
    waitpid(filters->pid, NULL, 0);
    filters->socket = -1;
}

static void start(struct local_filters *filters)
{
    struct path program = path_in(programs_directory().text, "muster-filter");
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
        (filters->pid = process_start(
             &(struct program){(const char *[]){program.text, "serve", NULL}, ends[1], -1})) < 0)
        die(EXIT_FAILURE, "cannot run %s: %m; use a head, which has it", program.text);
    close(ends[1]);
    filters->socket = ends[0];
}

FilterVerdict *local_filters_ask(struct local_filters *filters, FilterCall call)
{
    if (filters->socket < 0) {
        start(filters);
        call.filters = filters->policy->filters;
        call.n_filters = filters->policy->n_filters;
        call.queues = filters->policy->queues;
        call.n_queues = filters->policy->n_queues;
    }

    Message *answer = send_message(filters->socket, &MESSAGE(FILTER_CALL, filter_call, &call))
                          ? receive_message(filters->socket)
                          : NULL;
    FilterVerdict *verdict = answer ? wire_copy(answer->filter_verdict) : WIRE_NEW(filter_verdict);

    if (!answer) {
        verdict->refuses = true;
        wire_set(&verdict->message, OUT_OF_TIME);
        local_filters_stop(filters);
    }
    wire_free(answer);
    return verdict;
}
