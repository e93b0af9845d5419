/* objects.c - showing, setting, creating and deleting objects by their attributes. */
#include "base/alloc.h"
#include "web/api.h"
#include "web/convert.h"

void get_object(struct call *call)
{
    answer_with_one(call, call->kind, call->name, &(struct muster_filter){.history = true},
                    append_with_text);
}

static void change_object(struct call *call, bool creates)
{
    struct muster_setting *settings = NULL;
    struct words pairs = {0};
    size_t count = 0;

    if (read_attributes(call, &pairs)) {
        for (char **pair = pairs.all; count < pairs.count / 2; pair += 2)
            APPEND(
                settings, count,
                ((struct muster_setting){pair[0], pair[1], *pair[1] ? MUSTER_SET : MUSTER_UNSET}));
        if (creates)
            answer_change(call,
                          muster_create(call->muster, call->kind, call->name, settings, count));
        else if (count == 0)
            bad_request(call, "name what to set, as in {\"attributes\": {\"Priority\": 5}}");
        else if (call->kind == MUSTER_JOB)
            answer_change(call, muster_alter(call->muster, call->name, settings, count));
        else
            answer_change(call, muster_set(call->muster, call->kind, call->name, settings, count));
    }
    free(settings);
    words_free(&pairs);
}

void set_object(struct call *call)
{
    change_object(call, false);
}

void create_object(struct call *call)
{
    change_object(call, true);
}

void delete_object(struct call *call)
{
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
    json_t *all = collect(call, call->kind, NULL, NULL, append_with_text);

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
