#include "net/survey.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "wire/object.h"

static const Beacon *answer_of(const struct upstream *upstream, uint64_t number)
{
    return upstream->survey && upstream->survey->survey >= number ? upstream->survey : NULL;
}

bool survey_is_complete(const struct uplink *uplink, uint64_t number)
{
    /* A head that has not been heard of yet, for good or ill, is still being dialed. */
    TREE_EACH (const struct upstream, upstream, &uplink->heads)
        if (!answer_of(upstream, number) &&
            (upstream->beacon ? upstream_answers(upstream, SURVEY_MS) : !*upstream->trouble.text))
            return false;
    return true;
}

/* How many more voters the leader can lose. Negative if it has lost its majority already. */
static int64_t spare_voters(const Beacon *leader)
{
    int64_t voters = 0;
    int64_t in_touch = 0;

    for (size_t i = 0; i < leader->n_members; i++) {
        voters += leader->members[i]->voter;
        in_touch += leader->members[i]->voter && leader->members[i]->in_touch;
    }
    return in_touch - (voters / 2 + 1);
}

static const struct upstream *find_leader(const struct uplink *uplink, uint64_t number)
{
    const Beacon *beacon = uplink->leader ? answer_of(uplink->leader, number) : NULL;

    return beacon && beacon->leading && spare_voters(beacon) >= 0 ? uplink->leader : NULL;
}

/* The leader's beacon, or else that of the head that knows most, or else NULL. */
static const Beacon *best_informed(const struct uplink *uplink, uint64_t number)
{
    const struct upstream *leader = find_leader(uplink, number);
    const Beacon *best = NULL;

    if (leader)
        return leader->survey;
    TREE_EACH (const struct upstream, upstream, &uplink->heads) {
        const Beacon *beacon = answer_of(upstream, number);

        if (beacon && (!best || beacon->applied_index > best->applied_index))
            best = beacon;
    }
    return best;
}

static const MemberView *member_in(const Beacon *best, const char *name)
{
    for (size_t i = 0; best && i < best->n_members; i++)
        if (best->members[i]->head && same(best->members[i]->head->name, name))
            return best->members[i];
    return NULL;
}

static void report_divergences(Object *head, const Beacon *best)
{
    const Divergence *last = NULL;

    for (size_t i = 0; best && i < best->n_divergences; i++)
        if (same(best->divergences[i]->head, head->name))
            last = best->divergences[i];
    object_add_number(head, "divergences", TYPE__INTEGER, last ? last->count : 0);
    if (last && last->outvoted)
        object_add_number(head, "outvoted_ms", TYPE__INTEGER, last->time_ms);
}

static void report_effort(Object *head, const Effort *effort)
{
    object_add_number(head, "passes", TYPE__INTEGER, effort->passes);
    object_add_number(head, "pass_seconds", TYPE__DECIMAL, effort->pass_us);
    object_add_number(head, "commits", TYPE__INTEGER, effort->commits);
    object_add_number(head, "commit_seconds", TYPE__DECIMAL, effort->commit_us);
    object_add_number(head, "starts", TYPE__INTEGER, effort->starts);
    object_add_number(head, "wait_seconds", TYPE__INTEGER, effort->wait_ms / 1000);
}

static void report_head(Reply *reply, const struct upstream *upstream, const Beacon *beacon,
                        const Beacon *best)
{
    Object *head = reply_add_object(reply, KIND__HEAD, upstream->name);
    const MemberView *member = member_in(best, upstream->name);
    char hash[17];

    object_add_text(head, "role", beacon ? beacon->role : "unreachable");
    object_add_number(head, "reachable", TYPE__BOOLEAN, beacon != NULL);
    object_add_text(head, "address", upstream->head->address);
    object_add_number(head, "witness", TYPE__BOOLEAN, upstream->head->witness);
    if (best)
        object_add_number(head, "voter", TYPE__BOOLEAN, member && member->voter);
    report_divergences(head, best);
    if (!beacon || !best) {
        object_add_text(head, "trouble",
                        *upstream->trouble.text ? upstream->trouble.text : "it does not answer");
        return;
    }

    int64_t lag = (int64_t)(best->applied_index - beacon->applied_index);

    snprintf(hash, sizeof hash, "%016" PRIx64, beacon->state_hash);
    object_add_number(head, "pid", TYPE__INTEGER, beacon->pid);
    object_add_number(head, "applied_index", TYPE__INTEGER, (int64_t)beacon->applied_index);
    object_add_number(head, "lag", TYPE__INTEGER, lag > 0 ? lag : 0);
    object_add_number(head, "linked_nodes", TYPE__INTEGER, beacon->linked_nodes);
    object_add_text(head, "state_hash", hash);
    object_add_number(head, "state_differs", TYPE__BOOLEAN, beacon->state_differs);
    object_add_text(head, "release", beacon->release);
    object_add_number(head, "format_version", TYPE__INTEGER, beacon->version);
    if (beacon->effort)
        report_effort(head, beacon->effort);
    if (beacon->cluster_id && beacon->cluster_id != best->cluster_id)
        object_add_text(head, "trouble",
                        "it holds another cluster's state, or one from before a restore; stop it, "
                        "empty its state directory, and start it");
    else if (*beacon->trouble)
        object_add_text(head, "trouble", beacon->trouble);
    else if (best->leading && member && member->voter && !member->in_touch)
        object_add_text(head, "trouble",
                        "the leader does not hear from it; check the network between them");
}

/* Each head knows of its own certificate and of those linked to it, so most are named many times.
 */
static void report_expiries(Object *cluster, const struct uplink *uplink, uint64_t number,
                            const Beacon *best)
{
    Value *expiring = object_add_text(cluster, "expiring", "");

    expiring->type = TYPE__VARIABLES;
    TREE_EACH (const struct upstream, upstream, &uplink->heads) {
        const Beacon *beacon = answer_of(upstream, number);

        for (size_t i = 0; beacon && i < beacon->n_expiring; i++) {
            const Expiry *expiry = beacon->expiring[i];
            char item[128];

            snprintf(item, sizeof item, "%s=%s", expiry->host, show_utc(expiry->time_ms).text);
            if (beacon == best || same(expiry->host, upstream->name))
                value_add_item(expiring, item);
        }
    }
}

static void report_detours(Object *cluster, const Beacon *best)
{
    Value *detours = object_add_text(cluster, "detours", "");

    detours->type = TYPE__VARIABLES;
    for (size_t i = 0; best && i < best->n_detours; i++)
        value_add_item(detours, best->detours[i]);
}

Reply *survey_report(const struct uplink *uplink, uint64_t number)
{
    const struct upstream *leader = find_leader(uplink, number);
    const Beacon *best = best_informed(uplink, number);
    Reply *reply = WIRE_NEW(reply);
    Object *cluster = reply_add_object(reply, KIND__SERVER, uplink->host->identity->cluster);

    object_add_number(cluster, "term", TYPE__INTEGER, (int64_t)(best ? best->term : uplink->term));
    if (leader) {
        object_add_text(cluster, "leader", leader->name);
        object_add_number(cluster, "leaving", TYPE__INTEGER, leader->survey->leaving);
        object_add_number(cluster, "can_lose", TYPE__INTEGER, spare_voters(leader->survey));
    }
    if (best) /* a head of release 0.1.0 does not say */
        object_add_number(cluster, "format_version", TYPE__INTEGER, MAX(best->format_in_use, 1));
    report_expiries(cluster, uplink, number, best);
    report_detours(cluster, best);
    TREE_EACH (const struct upstream, upstream, &uplink->heads)
        report_head(reply, upstream, answer_of(upstream, number), best);

    for (size_t i = 0; best && i < best->n_nodes; i++) {
        Object *node = reply_add_object(reply, KIND__NODE, best->nodes[i]->name);

        object_add_text(node, "state", leader ? best->nodes[i]->state : "unknown");
        if (best->nodes[i]->pid)
            object_add_number(node, "pid", TYPE__INTEGER, best->nodes[i]->pid);
    }
    return reply;
}

void survey_explain_wait(const struct uplink *uplink, int64_t patience_ms, struct text *why)
{
    struct text silent = {0};

    TREE_EACH (const struct upstream, upstream, &uplink->heads) {
        if (!upstream_answers(upstream, patience_ms)) {
            text_separate(&silent, ", ");
            text_printf(&silent, "%s", upstream->name);
        }
    }
    if (uplink->leader)
        text_printf(why, "the leader, %s, has not answered", uplink->leader->name);
    else
        text_printf(why, "no head leads, which takes a majority of them");
    if (silent.size)
        text_printf(why, "; cannot reach %s", silent.data);
    else if (!uplink->leader)
        text_printf(why, "; all answer here, so check that they can reach each other");
    text_free(&silent);
}
