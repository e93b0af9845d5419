#include "agent/health.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/log.h"
#include "net/site_program.h"
#include "net/timer.h"

enum {
    DEFAULT_INTERVAL_S = 60,
    DEFAULT_TIMEOUT_S = 30,
};

struct health {
    struct host *host;
    health_fn *changed;
    void *context;
    char *sickness; /* NULL before the first check */
    struct timer timer;
};

static int64_t to_ms(int64_t seconds, int64_t otherwise)
{
    return 1000 * (seconds ? seconds : otherwise);
}

static void note_result(struct health *health, const char *failure)
{
    const char *sickness = failure ? failure : "";

    if (health->sickness && same(health->sickness, sickness))
        return;
    log_line("the health check %s%s", failure ? "fails: " : "passes", sickness);
    replace_string(&health->sickness, sickness);
    health->changed(health->context, sickness);
}

static void on_checked(void *context, const char *failure)
{
    struct health *health = context;

    timer_set(&health->timer, to_ms(health->host->config.health_interval_s, DEFAULT_INTERVAL_S));
    note_result(health, failure);
}

static void run_check(const struct health *health, script_fn *done, void *context)
{
    const struct config *config = &health->host->config;

    run_script(health->host->loop, (const char *[]){config->health_check, NULL}, (struct bytes){0},
               to_ms(config->health_timeout_s, DEFAULT_TIMEOUT_S), done, context);
}

static void check(void *health)
{
    run_check(health, on_checked, health);
}

struct extra_check {
    struct health *health;
    loop_fn *then;
    void *context;
};

static void on_extra_check(void *context, const char *failure)
{
    struct extra_check *extra = context;

    note_result(extra->health, failure);
    extra->then(extra->context);
    free(extra);
}

void health_check_afresh(struct health *health, loop_fn *then, void *context)
{
    struct extra_check *extra = NEW(struct extra_check);

    *extra = (struct extra_check){health, then, context};
    run_check(health, on_extra_check, extra);
}

struct health *health_start(struct host *host, health_fn *changed, void *context)
{
    struct health *health = NEW(struct health);

    *health = (struct health){host, changed, context};
    timer_init(&health->timer, host->loop, check, health);
    check(health);
    return health;
}
