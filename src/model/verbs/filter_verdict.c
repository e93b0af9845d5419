#include "model/verbs/filter_verdict.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "model/placement/partition.h"
#include "model/policy/tables.h"
#include "wire/object.h"

static bool replaces(const FilterVerdict *verdict, const Setting *setting)
{
    for (size_t i = 0; i < verdict->n_settings; i++)
        if (same_ignoring_case(verdict->settings[i]->name, setting->name))
            return true;
    return false;
}

/* The filters' come first, and so are about the first component of a heterogeneous job. A
 * submission has nothing to unset. */
static size_t merge(Setting ***merged, Setting *const *own, size_t own_count,
                    const FilterVerdict *verdict, bool is_submission)
{
    bool is_first_component = true;
    size_t count = 0;

    for (size_t i = 0; i < verdict->n_settings; i++)
        if (!is_submission || verdict->settings[i]->operation != SETTING__OPERATION__UNSET)
            APPEND(*merged, count, verdict->settings[i]);
    for (size_t i = 0; i < own_count; i++) {
        is_first_component &= !same_ignoring_case(own[i]->name, "last_component");
        if (!is_first_component || !replaces(verdict, own[i]))
            APPEND(*merged, count, own[i]);
    }
    return count;
}

Change *filter_change(struct filtered_change *filtered, const Change *change,
                      const FilterVerdict *verdict)
{
    *filtered = (struct filtered_change){*change};
    if (change->verb_case == CHANGE__VERB_SUBMIT) {
        filtered->submit = *change->submit;
        filtered->submit.n_settings = merge(&filtered->settings, change->submit->settings,
                                            change->submit->n_settings, verdict, true);
        filtered->submit.settings = filtered->settings;
        filtered->change.submit = &filtered->submit;
        if (verdict->environment.len) {
            text_add(&filtered->environment, change->submit->environment.data,
                     change->submit->environment.len);
            text_add(&filtered->environment, verdict->environment.data, verdict->environment.len);
            filtered->submit.environment = lend_bytes(text_bytes(&filtered->environment));
        }
    } else if (change->verb_case == CHANGE__VERB_ALTER_JOB) {
        filtered->alter = *change->alter_job;
        filtered->alter.n_settings = merge(&filtered->settings, change->alter_job->settings,
                                           change->alter_job->n_settings, verdict, false);
        filtered->alter.settings = filtered->settings;
        filtered->change.alter_job = &filtered->alter;
    }
    return &filtered->change;
}

void filtered_change_free(struct filtered_change *filtered)
{
    free(filtered->settings);
    text_free(&filtered->environment);
}

struct outcome outcome_of_verdict(const FilterVerdict *verdict)
{
    return refuse(verdict->refuses ? STATUS__FILTERED : STATUS__OK, "%s", verdict->message);
}

void describe_policy_to_filters(FilterCall *call, const struct state *state)
{
    TREE_EACH (const struct named, filter, &state->filters)
        if (((const FilterRecord *)filter->record)->enabled)
            APPEND(call->filters, call->n_filters, wire_copy(filter->record));
    TREE_EACH (const struct queue, queue, &state->queues) {
        Object *object = WIRE_NEW(object);

        wire_set(&object->name, queue->name);
        attributes_show(&queue_table, &(struct subject){state, call->caller, queue->record},
                        ALL_VALUES, object);
        object_add_number(object, "total_cpus", TYPE__INTEGER, partition_cpus(state, queue));
        object_add_number(object, "is_default", TYPE__BOOLEAN,
                          same(queue->name, state->server->default_queue));
        APPEND(call->queues, call->n_queues, object);
    }
}
