/* main.c - muster-filter: judges each call that comes on its standard input, and answers there. */
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "filter/filters.h"
#include "wire/filter_source.h"
#include "wire/frame.h"
#include "wire/stream.h"

/* The signal kills the process. No hook of Lua's could stop a pattern that takes an age to match.
 */
static void limit_cpu_time(int64_t limit_ms)
{
    setitimer(ITIMER_PROF,
              &(struct itimerval){.it_value = {limit_ms / 1000, limit_ms % 1000 * 1000}}, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2 || !same(argv[1], "serve"))
        die(EXIT_FAILURE, "the leader runs this program; see muster filter --help");

    struct filters *filters = filters_new();

    for (Message *message; (message = receive_message(STDIN_FILENO)) &&
                           message->kind_case == MESSAGE__KIND_FILTER_CALL;) {
        limit_cpu_time(FILTER_CPU_MS);

        FilterVerdict *verdict = filters_judge(filters, message->filter_call);

        limit_cpu_time(0);
        send_message(STDIN_FILENO, &MESSAGE(FILTER_VERDICT, filter_verdict, verdict));
        wire_free(verdict);
        wire_free(message);
    }
    filters_free(filters);
    return 0;
}
