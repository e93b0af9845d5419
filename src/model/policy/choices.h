/* choices.h - the settings of a policy that take one of a few words. */
#pragma once

#include "model/state/choice.h"

enum queue_type {
    EXECUTION_QUEUE,
    ROUTING_QUEUE,
};

enum node_order {
    ORDER_PACK,
    ORDER_SPREAD,
    ORDER_NAME,
    ORDER_LARGEST,
};

enum job_order {
    BY_PRIORITY,
    BY_ARRIVAL,
    BY_FAIR_SHARE,
    SMALL_FIRST,
    MULTIFACTOR, /* since format 2 */
};

enum backfill_order {
    BACKFILL_IN_QUEUE_ORDER,
    BACKFILL_SHORTEST_FIRST,
};

enum sched_trigger {
    ON_EVENTS,
    IN_CYCLES,
};

enum preempt_mode {
    PREEMPT_BY_SUSPENDING,
    PREEMPT_BY_REQUEUEING,
};

enum provision_mode {
    PROVISION_ONE_BY_ONE,
    PROVISION_ALL_AT_ONCE,
};

enum charge_policy {
    CHARGE_CORE_SECONDS,
    CHARGE_CORE_HOURS,
};

enum charge_combination {
    CHARGE_SUM,
    CHARGE_MAX,
};

enum qos_preempt_mode {
    QOS_SUSPENDS,
    QOS_REQUEUES,
    QOS_CANCELS,
};

extern const char *const charge_combination_words[];
extern const char *const qos_preempt_mode_words[];
extern const char *const queue_type_words[];
extern const char *const node_order_words[];
extern const char *const job_order_words[];
extern const char *const backfill_order_words[];
extern const char *const sched_trigger_words[];
extern const char *const preempt_mode_words[];
extern const char *const provision_mode_words[];
extern const char *const charge_policy_words[];
