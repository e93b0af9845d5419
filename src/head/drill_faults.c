#include "head/drill_faults.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "net/timer.h"

enum {
    NOTICE_MS = 20,
    FAULT_TIMEOUTS = 4, /* twice what the others may take to notice */
};

struct drill_faults {
    struct head *head;
    ChangeHead__Action fault;
    struct timer timer;
};

static void crash(const struct host *host, int64_t duration_ms)
{
    char delay[24];

    snprintf(delay, sizeof delay, "%" PRId64, duration_ms);
    execl("/proc/self/exe", "musterd", "--config", host->config_path, "--start-after", delay, NULL);
    log_line("cannot rehearse a crash: %m");
}

static void suffer(void *context)
{
    struct drill_faults *drill_faults = context;
    const struct head *head = drill_faults->head;
    int64_t duration_ms = FAULT_TIMEOUTS * head->state->server->election_timeout_ms;

    log_line("a drill takes this head out for %" PRId64 " ms", duration_ms);
    if (drill_faults->fault == CHANGE_HEAD__ACTION__CRASH)
        crash(head->host, duration_ms);
    else if (drill_faults->fault == CHANGE_HEAD__ACTION__FREEZE)
        sleep_ms(duration_ms);
    else
        replica_isolate(head->replica, duration_ms);
}

struct drill_faults *drill_faults_new(struct head *head)
{
    struct drill_faults *drill_faults = NEW(struct drill_faults);

    drill_faults->head = head;
    timer_init(&drill_faults->timer, head->host->loop, suffer, drill_faults);
    return drill_faults;
}

void drill_faults_inject(struct drill_faults *drill_faults, ChangeHead__Action fault)
{
    drill_faults->fault = fault;
    timer_set(&drill_faults->timer, NOTICE_MS);
}
