#include "cli/pbs/pbsdsh_step.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/command/command.h"
#include "cli/command/step_caller.h"
#include "step/messages.h"

struct plan_in_progress {
    const struct plan *plan;
    struct step_caller caller;
    size_t ended;
    int worst;
};

void tell_of_task(const struct plan *plan, size_t task, int status)
{
    if (status || plan->verbose)
        complain("task %" PRId64 " on %s: exit status %d", plan->first_number + (int64_t)task,
                 plan->nodes.all[task], status);
}

static void take_message(void *context, const StepMessage *message)
{
    struct plan_in_progress *run = context;

    if (message->kind_case == STEP_MESSAGE__KIND_OUTPUT) {
        write_all(message->output->stream == STDERR_FILENO ? STDERR_FILENO : STDOUT_FILENO,
                  bytes_of(message->output->data));
    } else if (message->kind_case == STEP_MESSAGE__KIND_NOTICE) {
        write_all(STDERR_FILENO,
                  (struct bytes){(uint8_t *)message->notice, strlen(message->notice)});
    } else if (message->kind_case == STEP_MESSAGE__KIND_TASK_END &&
               message->task_end->rank < run->plan->nodes.count) {
        tell_of_task(run->plan, message->task_end->rank,
                     shell_status(message->task_end->exit_status));
        run->worst = MAX(run->worst, shell_status(message->task_end->exit_status));
        run->ended++;
    }
}

static void pass_signal(void *context)
{
    const struct step_caller *caller = context;
    struct signalfd_siginfo signal;

    if (read(caller->signals, &signal, sizeof signal) <= 0 || signal.ssi_signo == SIGWINCH)
        return;
    if (!caller->root->is_heard)
        exit(shell_status(BY_SIGNAL + signal.ssi_signo));
    if (signal.ssi_int != TO_ALL_DESCENDANTS)
        step_message_add(&caller->root->unsent, &STEP_MESSAGE(SIGNAL, signal, signal.ssi_signo));
}

static void start(struct plan_in_progress *run, char **command)
{
    StepSpec spec = STEP_SPEC__INIT;
    StepWish wish = STEP_WISH__INIT, *wishes[] = {&wish};
    struct text words = join_with_nuls(command), variables = join_with_nuls(environ);

    wish.command = lend_bytes(text_bytes(&words));
    wish.task_nodes = run->plan->nodes.all;
    wish.n_task_nodes = run->plan->nodes.count;
    wish.overlaps = true;
    spec.wishes = wishes;
    spec.n_wishes = 1;
    spec.name = basename(*command);
    spec.environment = lend_bytes(text_bytes(&variables));
    spec.input = "none";
    spec.is_pbs = true;
    spec.first_vnode = run->plan->first_number;
    step_caller_start(&run->caller, job_variable("PBS_JOBID"), &spec);
    text_free(&words);
    text_free(&variables);
}

int run_as_step(const struct plan *plan, char **command)
{
    struct plan_in_progress run = {plan};

    start(&run, command);

    struct channel *root = run.caller.root;

    while (!root->is_over) {
        struct readiness turn = {0};

        channels_prepare(&run.caller.channels, &turn);
        when_ready(&turn, run.caller.signals, POLLIN, pass_signal, &run.caller);
        wake_by(&turn, root->is_over ? monotonic_ms() : 0);
        take_turn(&turn);
        step_messages_take(&root->received, take_message, &run);
        write_all(STDERR_FILENO, text_bytes(&root->complaints));
        text_free(&root->complaints);
    }
    if (root->is_heard && root->status)
        complain("%s", root->refusal);

    int status = !root->is_heard ? NO_STEP : run.ended < plan->nodes.count ? NOT_RUN : run.worst;

    step_caller_end(&run.caller);
    return status;
}
