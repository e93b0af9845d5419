#include "model/jobs/likeness.h"

#include "base/alloc.h"

struct footprint *footprint_of(struct state *state, const JobRecord *job)
{
    struct text key = {0};

    text_reserve(&key, 128);
    text_add(&key, job->queue, strlen(job->queue) + 1);
    wire_pack(job->needs, &key);

    struct bytes probe = text_bytes(&key);
    struct footprint *footprint = tree_find(&state->footprints, &probe);

    if (!footprint) {
        footprint = allocate(1, sizeof *footprint + key.size);
        footprint->key = (struct bytes){memcpy(footprint + 1, key.data, key.size), key.size};
        footprint->serial = ++state->last_serial;
        tree_insert(&state->footprints, footprint);
    }
    text_free(&key);
    return footprint;
}

void footprint_release(struct state *state, struct footprint *footprint)
{
    if (--footprint->shapes > 0)
        return;
    tree_remove(&state->footprints, footprint);
    free(footprint);
}

void add_shape_key(struct text *key, const JobRecord *job, bool with_priority)
{
    const char *const names[] = {job->owner, job->first_queue, job->account, job->qos,
                                 job->queue_qos};
    const int64_t numbers[] = {job->walltime_s, job->bump, (int64_t)job->reservation_number};
    JobSpec spec = *job->spec;

    /* These are in its footprint or its rank, or have been waited for. */
    spec.n_resources = spec.n_components = 0;
    spec.tasks = NULL;
    spec.not_before_ms = spec.deadline_ms = 0;
    if (!with_priority)
        spec.priority = spec.nice = 0;
    spec.depend = lend("");

    /* These matter only to people and to the node. */
    spec.name = spec.project = spec.remark = spec.mail_points = spec.mail_users = lend("");
    spec.script = spec.command = spec.environment = 0;
    spec.shell = spec.directory = spec.output_path = spec.error_path = lend("");
    spec.input_path = spec.script_path = spec.ulimits = lend("");

    ARRAY_EACH (name, names)
        text_add(key, *name, strlen(*name) + 1);
    text_add(key, numbers, sizeof numbers);
    wire_pack(&spec, key);
}
