/* objects.c - showing, setting, creating and deleting objects by their attributes. */
#include "base/alloc.h"
#include "web/api.h"
#include "web/convert.h"

void get_object(struct call *call)
{
    answer_with_one(call, call->kind, call->name, &(struct muster_filter){.history = true},
                    append_with_text);
}

/* Returns false if the request is for the change itself. Otherwise it has been answered. */
static bool answer_dry_run(struct call *call, struct muster_step step)
{
    bool is_dry = false;

    if (!switch_parameter(call, "dry_run", &is_dry) || !is_dry)
        return call->status != 0;

    json_t *findings = must(json_array());

    if (call->kind == MUSTER_JOB)
        bad_request(call, "dry_run is for settings, and not for jobs");
    else if (succeeded(call, muster_try(call->muster, &step, 1, append_flat, findings)))
        answer(call, MHD_HTTP_OK, json_pack("{s[] sO}", "warnings", "findings", findings));
    json_decref(findings);
    return true;
}

static void apply_settings(struct call *call, struct muster_step step)
{
    if (answer_dry_run(call, step))
        return;
    if (step.action == MUSTER_CREATE)
        answer_change(call,
                      muster_create(call->muster, step.kind, step.name, step.settings, step.count));
    else if (step.count == 0)
        bad_request(call, "name what to set, as in {\"attributes\": {\"Priority\": 5}}");
    else if (step.kind == MUSTER_JOB)
        answer_change(call, muster_alter(call->muster, step.name, step.settings, step.count));
    else
        answer_change(call,
                      muster_set(call->muster, step.kind, step.name, step.settings, step.count));
}

static void change_object(struct call *call, enum muster_action action)
{
    struct muster_setting *settings = NULL;
    struct words pairs = {0};
    size_t count = 0;

    if (read_attributes(call, &pairs)) {
        for (char **pair = pairs.all; count < pairs.count / 2; pair += 2)
            APPEND(
                settings, count,
                ((struct muster_setting){pair[0], pair[1], *pair[1] ? MUSTER_SET : MUSTER_UNSET}));
        apply_settings(call, (struct muster_step){action, call->kind, call->name, settings, count});
    }
    free(settings);
    words_free(&pairs);
}

void set_object(struct call *call)
{
    change_object(call, MUSTER_CHANGE);
}

void create_object(struct call *call)
{
    change_object(call, MUSTER_CREATE);
}

void delete_object(struct call *call)
{
    if (!answer_dry_run(call, (struct muster_step){MUSTER_DELETE, call->kind, call->name}))
        answer_change(call, muster_delete(call->muster, call->kind, call->name));
}

void list_collection(struct call *call)
{
    static const char *const names[] = {[MUSTER_ACCOUNT] = "accounts",
                                        [MUSTER_ASSOCIATION] = "associations",
                                        [MUSTER_USER] = "users",
                                        [MUSTER_QOS] = "qos",
                                        [MUSTER_FILTER] = "filters",
                                        [MUSTER_BUDGET] = "budgets",
                                        [MUSTER_FAIR_SHARE] = "shares",
                                        [MUSTER_PRIORITY] = "priorities",
                                        [MUSTER_RESERVATION] = "reservations",
                                        [MUSTER_MAINTENANCE] = "maintenances"};
    const char *owners[] = {parameter(call, "owner"), NULL};
    json_t *all = collect(call, call->kind, NULL, &(struct muster_filter){**owners ? owners : NULL},
                          append_with_text);

    if (all)
        answer(call, MHD_HTTP_OK, json_pack("{so}", names[call->kind], all));
}

void list_queues(struct call *call)
{
    json_t *queues = collect(call, MUSTER_QUEUE, NULL, NULL, append_with_text);

    if (queues)
        answer(call, MHD_HTTP_OK, json_pack("{so}", "queues", queues));
}

void list_nodes(struct call *call)
{
    const struct muster_filter filter = {
        .without =
            "Mom,jobs,pcpus,resources_available.host,resources_available.sockets,confinement"};
    json_t *nodes = collect(call, MUSTER_NODE, NULL, &filter, append_object);

    if (nodes)
        answer(call, MHD_HTTP_OK, json_pack("{so}", "nodes", nodes));
}

void list_attributes(struct call *call)
{
    json_t *attributes = collect(call, MUSTER_ATTRIBUTE, call->name, NULL, append_flat);

    if (attributes)
        answer(call, MHD_HTTP_OK, json_pack("{so}", "attributes", attributes));
}
