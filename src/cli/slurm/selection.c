#include "cli/slurm/selection.h"

#include "base/alloc.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/spelling.h"

struct words split_ids(const char *list)
{
    struct words ids = {0};

    while (*list) {
        size_t length = strcspn(list, ",[");

        length += list[length] == '[' ? strcspn(list + length, "]") : 0;
        length += strcspn(list + length, ",");
        if (length)
            words_add(&ids, must(strndup(list, length)));
        list += length + (list[length] == ',');
    }
    return ids;
}

static bool runs_on(const struct muster_job *job, const char *hosts)
{
    for (int64_t i = 0; job->nodes && i < job->node_count; i++)
        if (hosts_include(hosts, job->nodes[i].node))
            return true;
    return false;
}

static void consider(void *context, const struct muster_job *job)
{
    const struct selection *selection = context;
    const struct options *options = selection->options;
    const struct slurm_state *state = state_of(job);
    const char *hosts = given(options, "nodelist");

    /* An array stands for its elements that have not started, and perhaps never will. */
    if (job->array && (selection->splits_arrays ||
                       (job->array->pending_range_count == 0 && !same(state->code, "CA"))))
        return;
    if (!selection->history && job->state == MUSTER_FINISHED)
        return;
    if ((passes(options, "state", state->name) || passes(options, "state", state->code) ||
         passes(options, "state", "all")) &&
        passes(options, "account", job->spec->account) &&
        passes(options, "partition", job->spec->queue) &&
        passes(options, "name", job->spec->name) && (!hosts || runs_on(job, hosts)))
        selection->visit(selection->context, job);
}

bool names_an_end(const char *states)
{
    struct error error;
    bool names;

    require_valid(check_states(states, &names, &error), EXIT_FAILURE, NULL, &error);
    return names;
}

size_t select_jobs(struct muster *muster, const struct selection *selection)
{
    struct muster_filter filter = {
        .history = selection->history || selection->ids,
        .elements = true,
        .without = selection->with_estimates ? "comment" : "comment,estimated.start_time",
        .skips_pending = !selection->splits_arrays};
    struct words owners = {0};
    size_t unknown = 0;

    names_an_end(given_or(selection->options, "state", ""));
    EACH_ITEM (user, selection->users ? selection->users : "")
        words_add(&owners, copy_string(user.text));
    filter.owners = (const char *const *)owners.all;
    if (!selection->ids)
        require(muster, muster_list_jobs(muster, NULL, &filter, consider, (void *)selection));
    EACH_ITEM (id, selection->ids ? selection->ids : "") {
        id.text[strcspn(id.text, ".")] = '\0'; /* a step stands for its job */

        char *name = muster_id(id.text);
        enum muster_status status =
            muster_list_jobs(muster, name, &filter, consider, (void *)selection);

        if (status == MUSTER_UNKNOWN_JOB)
            unknown++;
        else
            require(muster, status);
        free(name);
    }
    words_free(&owners);
    return unknown;
}
