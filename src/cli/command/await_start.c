#include "cli/command/await_start.h"

#include <signal.h>

#include "base/alloc.h"
#include "base/log.h"
#include "cli/command/command.h"

struct start_wait {
    const char *message_on_interrupt;
    muster_visit *visit;
    void *context;
};

static volatile sig_atomic_t is_interrupted;

static void on_interrupt(int signal)
{
    (void)signal;
    is_interrupted = true;
}

static void give_up_if_interrupted(const char *job, const char *message_on_interrupt)
{
    if (!is_interrupted)
        return;

    struct muster *muster = must(muster_open(NULL)); /* the other may be in the middle of a call */

    die(EXIT_FAILURE, "%s",
        muster_delete_job(muster, job, 0) == MUSTER_OK ? message_on_interrupt
                                                       : muster_message(muster));
}

static void look(void *context, const struct muster_object *job)
{
    const struct start_wait *wait = context;

    give_up_if_interrupted(job->name, wait->message_on_interrupt);
    if (wait->visit)
        wait->visit(wait->context, job);
}

enum muster_status await_start(struct muster *muster, const char *job,
                               const char *message_on_interrupt, muster_visit *visit, void *context)
{
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction before[COUNT(interruptions)];

    for (size_t i = 0; i < COUNT(interruptions); i++)
        sigaction(interruptions[i], &(struct sigaction){.sa_handler = on_interrupt}, &before[i]);
    be_patient(muster);

    enum muster_status status = muster_await(
        muster, job, "REF", look, &(struct start_wait){message_on_interrupt, visit, context});

    for (size_t i = 0; i < COUNT(interruptions); i++)
        sigaction(interruptions[i], &before[i], NULL);
    give_up_if_interrupted(job, message_on_interrupt);
    return status;
}
