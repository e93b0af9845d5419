#include "cli/slurm/selection.h"

#include "base/alloc.h"
#include "dialect/slurm/job_fields.h"
#include "dialect/slurm/layout.h"
#include "cli/slurm/slurm.h"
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

static bool runs_on(const struct muster_object *job, const char *hosts)
{
    struct layout layout = layout_parse(text_of(job, "exec_host", ""), 1);
    bool found = false;

    for (size_t i = 0; i < layout.nodes.count && !found; i++)
        found = hosts_include(hosts, layout.nodes.all[i]);
    layout_free(&layout);
    return found;
}

static void consider(void *context, const struct muster_object *job)
{
    const struct selection *selection = context;
    const struct options *options = selection->options;
    const struct job_state *state = state_of(job);
    const char *hosts = given(options, "nodelist");

    /* An array stands for its elements that have not started, and perhaps never will. */
    if (muster_get(job, "array") &&
        (selection->splits_arrays ||
         (same(text_of(job, "array_indices_remaining", "-"), "-") && !same(state->code, "CA"))))
        return;
    if (!selection->history && strchr("FX", *text_of(job, "job_state", "F")))
        return;
    if ((passes(options, "state", state->name) || passes(options, "state", state->code) ||
         passes(options, "state", "all")) &&
        passes(options, "account", text_of(job, "Account_Name", "")) &&
        passes(options, "partition", text_of(job, "queue", "")) &&
        passes(options, "name", text_of(job, "Job_Name", "")) && (!hosts || runs_on(job, hosts)))
        selection->visit(selection->context, job);
}

size_t select_jobs(struct muster *muster, const struct selection *selection)
{
    struct muster_filter filter = {.history = selection->history || selection->ids,
                                   .elements = true,
                                   .without = selection->without,
                                   .skips_pending = !selection->splits_arrays};
    struct words owners = {0};
    size_t unknown = 0;

    check_states(given_or(selection->options, "state", ""));
    EACH_ITEM (user, selection->users ? selection->users : "")
        words_add(&owners, copy_string(user.text));
    filter.owners = (const char *const *)owners.all;
    if (!selection->ids)
        require(muster,
                muster_list(muster, MUSTER_JOB, NULL, &filter, consider, (void *)selection));
    EACH_ITEM (id, selection->ids ? selection->ids : "") {
        id.text[strcspn(id.text, ".")] = '\0'; /* a step stands for its job */

        char *name = muster_id(id.text);
        enum muster_status status =
            muster_list(muster, MUSTER_JOB, name, &filter, consider, (void *)selection);

        if (status == MUSTER_UNKNOWN_JOB)
            unknown++;
        else
            require(muster, status);
        free(name);
    }
    words_free(&owners);
    return unknown;
}
