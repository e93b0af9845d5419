#include "model/policy/choices.h"

const char *const queue_type_words[] = {
    [EXECUTION_QUEUE] = "Execution", [ROUTING_QUEUE] = "Route", NULL};

const char *const node_order_words[] = {[ORDER_PACK] = "pack",
                                        [ORDER_SPREAD] = "spread",
                                        [ORDER_NAME] = "name",
                                        [ORDER_LARGEST] = "largest",
                                        NULL};

const char *const job_order_words[] = {
    [BY_PRIORITY] = "priority",    [BY_ARRIVAL] = "fifo",         [BY_FAIR_SHARE] = "fairshare",
    [SMALL_FIRST] = "small_first", [MULTIFACTOR] = "multifactor", NULL};

const char *const backfill_order_words[] = {
    [BACKFILL_IN_QUEUE_ORDER] = "queue", [BACKFILL_SHORTEST_FIRST] = "shortest", NULL};

const char *const sched_trigger_words[] = {[ON_EVENTS] = "event", [IN_CYCLES] = "cycle", NULL};

const char *const preempt_mode_words[] = {
    [PREEMPT_BY_SUSPENDING] = "suspend", [PREEMPT_BY_REQUEUEING] = "requeue", NULL};

const char *const provision_mode_words[] = {
    [PROVISION_ONE_BY_ONE] = "regular", [PROVISION_ALL_AT_ONCE] = "fast", NULL};

const char *const charge_policy_words[] = {
    [CHARGE_CORE_SECONDS] = "core_seconds", [CHARGE_CORE_HOURS] = "core_hours", NULL};

const char *const charge_combination_words[] = {[CHARGE_SUM] = "sum", [CHARGE_MAX] = "max", NULL};

const char *const qos_preempt_mode_words[] = {
    [QOS_SUSPENDS] = "suspend", [QOS_REQUEUES] = "requeue", [QOS_CANCELS] = "cancel", NULL};
