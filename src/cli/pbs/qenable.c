/* qenable.c - qenable, qdisable, qstart and qstop: open and close queues. */
#include <errno.h>

#include "base/log.h"
#include "cli/pbs/pbs.h"

static void note_queue(void *names, const struct muster_object *queue)
{
    words_printf(names, "%s", queue->name);
}

/* "@SERVER" alone stands for all its queues. */
static int set_queues(struct muster *muster, char *destination,
                      const struct muster_setting *setting)
{
    struct words names = {0};
    int status = strip_server(muster, destination);

    if (!status)
        status = report(muster, muster_list(muster, MUSTER_QUEUE, *destination ? destination : NULL,
                                            NULL, note_queue, &names));
    for (size_t i = 0; i < names.count && !status; i++)
        status = report(muster, muster_set(muster, MUSTER_QUEUE, names.all[i], setting, 1));
    words_free(&names);
    return status;
}

static int run(struct muster *muster, int argc, char **argv)
{
    const char *name = program_invocation_short_name;
    struct muster_setting setting = {list_has("qstart,qstop", name) ? "started" : "enabled",
                                     list_has("qstart,qenable", name) ? "true" : "false"};
    int status = 0;

    for (int i = 1; i < argc || i == 1; i++)
        if (i == argc || !*argv[i] || *argv[i] == '-')
            die(EXIT_USAGE, "name one or more queues, as in: %s workq", name);
    while (*++argv) {
        int failure = set_queues(muster, *argv, &setting);

        status = failure ? failure : status;
    }
    return status;
}

#define COMMAND(name, effect)                                                                      \
    const struct command name = {#name,                                                            \
                                 "usage: " #name " QUEUE... | @SERVER\nFor operators: " effect     \
                                 ".\nexample: " #name " workq\n",                                  \
                                 run}

COMMAND(qenable, "the queues take new jobs");
COMMAND(qdisable, "the queues take no new jobs");
COMMAND(qstart, "the queues' jobs may start");
COMMAND(qstop, "no more of the queues' jobs start");
