#include "agent/health.h"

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

static void on_checked(void *context, const char *failure)
{
    struct health *health = context;
    const char *sickness = failure ? failure : "";

    timer_set(&health->timer, to_ms(health->host->config.health_interval_s, DEFAULT_INTERVAL_S));
    if (health->sickness && same(health->sickness, sickness))
        return;
    log_line("the health check %s%s", failure ? "fails: " : "passes", sickness);
    replace_string(&health->sickness, sickness);
    health->changed(health->context, sickness);
}

static void check(void *context)
{
    struct health *health = context;
    const struct config *config = &health->host->config;

    run_script(health->host->loop, (const char *[]){config->health_check, NULL}, (struct bytes){0},
               to_ms(config->health_timeout_s, DEFAULT_TIMEOUT_S), on_checked, health);
}

void health_start(struct host *host, health_fn *changed, void *context)
{
    struct health *health = NEW(struct health);

    *health = (struct health){host, changed, context};
    timer_init(&health->timer, host->loop, check, health);
    check(health);
}
