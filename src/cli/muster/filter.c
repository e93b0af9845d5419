/* filter.c - set, show and remove submit filters, and try one on the jobs that the cluster has. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/muster/command.h"
#include "cli/muster/local_filters.h"
#include "client/spec.h"
#include "wire/filter_source.h"
#include "wire/object.h"

enum {
    MAX_SOURCE_BYTES = 1 << 20 /* to read; the heads have a limit of their own */
};

struct filter_trial {
    struct local_filters filters;
    size_t jobs, refused, changed;
};

static void note_queue(void *policy, const struct muster_object *queue)
{
    Object *object = WIRE_NEW(object);

    wire_set(&object->name, queue->name);
    for (size_t i = 0; i < queue->value_count; i++)
        object_add_text(object, queue->values[i].name, queue->values[i].text)->number =
            queue->values[i].number;
    APPEND(((FilterCall *)policy)->queues, ((FilterCall *)policy)->n_queues, object);
}

static void note_default_queue(void *context, const struct muster_object *server)
{
    const FilterCall *policy = context;
    const struct muster_value *name = muster_get(server, "default_queue");

    for (size_t i = 0; name && i < policy->n_queues; i++)
        object_add_number(policy->queues[i], "is_default", TYPE__BOOLEAN,
                          same(policy->queues[i]->name, name->text));
}

/* Exits unless the file loads. */
static struct filter_trial load(struct muster *muster, const char *name, const char *path)
{
    struct filter_trial trial = {{WIRE_NEW(filter_call), -1}};
    FilterRecord *filter = WIRE_NEW(filter_record);
    struct text lua = {0};
    struct error error;

    if (!read_file(path, MAX_SOURCE_BYTES, &lua, &error))
        die(EXIT_FAILURE, "%s", error.text);
    wire_set(&filter->name, name);
    wire_adopt(&filter->source, filter_source_encode(text_bytes(&lua)));
    APPEND(trial.filters.policy->filters, trial.filters.policy->n_filters, filter);
    require(muster,
            muster_list(muster, MUSTER_QUEUE, NULL, NULL, note_queue, trial.filters.policy));
    require(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_default_queue,
                                trial.filters.policy));
    text_free(&lua);

    FilterVerdict *verdict = local_filters_ask(&trial.filters, (FilterCall)FILTER_CALL__INIT);

    if (verdict->refuses)
        die(EXIT_FAILURE, "%s does not load: %s", path, verdict->message);
    wire_free(verdict);
    return trial;
}

static void try_on_job(void *context, const struct muster_job *job)
{
    struct filter_trial *trial = context;
    FilterCall call = FILTER_CALL__INIT;
    Caller caller = CALLER__INIT;
    void *strings;

    caller.user = lend(job->owner);
    caller.uid = job->uid;
    caller.group = lend(job->spec->group);
    caller.host = lend(job->submit_host);
    call.caller = &caller;
    call.settings = must(settings_of_spec(job->spec, &call.n_settings, &strings));

    FilterVerdict *verdict = local_filters_ask(&trial->filters, call);

    trial->jobs++;
    trial->refused += verdict->refuses != 0;
    trial->changed += !verdict->refuses && verdict->n_settings;
    if (verdict->refuses || verdict->n_settings || *verdict->message) {
        printf("%s of %s: %s", job->id, job->owner,
               verdict->refuses      ? "refused"
               : verdict->n_settings ? "changed"
                                     : "accepted");
        for (size_t i = 0; i < verdict->n_settings && !verdict->refuses; i++)
            printf("%s %s=%s", i ? "," : ":", make_printable(verdict->settings[i]->name),
                   make_printable(verdict->settings[i]->value));
        printf("%s%s\n", *verdict->message ? "; " : "", verdict->message);
    }
    wire_free(verdict);
    free(call.settings);
    free(strings);
}

static void print_source(void *unused, const struct muster_object *filter)
{
    struct text lua = {0};

    (void)unused;
    filter_source_decode(&lua,
                         muster_get(filter, "source") ? muster_get(filter, "source")->text : "");
    fputs(text_string(&lua), stdout);
    text_free(&lua);
}

static void try_or_set(struct muster *muster, const char *name, const char *path, bool sets)
{
    struct filter_trial trial = load(muster, name, path);
    struct muster_setting source = {"source", trial.filters.policy->filters[0]->source};

    if (sets) {
        require(muster,
                muster_apply(muster,
                             &(struct muster_step){MUSTER_CREATE, MUSTER_FILTER, name, &source, 1},
                             1));
    } else {
        require(muster, muster_list_jobs(muster, NULL,
                                         &(struct muster_filter){.history = true, .brief = true},
                                         try_on_job, &trial));
        printf("Of %zu jobs it would refuse %zu and change %zu. Nothing has been set.\n",
               trial.jobs, trial.refused, trial.changed);
    }
    local_filters_stop(&trial.filters);
    wire_free(trial.filters.policy);
}

static int run(int argc, char **argv)
{
    const char *directory = NULL, *name = "job_submit";
    const struct flag flags[] = {{"name", FLAG_TEXT, &name}, {"dir", FLAG_TEXT, &directory}, {0}};
    char **words = read_flags(&filter_command, argc, argv, flags, 1, 2);

    if (!list_has(words[1] ? "set,try" : "show,remove", *words))
        die(EXIT_USAGE, "say set FILE, try FILE, show or remove");

    struct muster *muster = connect_to(directory);

    if (words[1])
        try_or_set(muster, name, words[1], same(*words, "set"));
    else if (same(*words, "show"))
        require(muster, muster_list(muster, MUSTER_FILTER, name, NULL, print_source, NULL));
    else
        require(muster, muster_delete(muster, MUSTER_FILTER, name));
    muster_close(muster);
    return 0;
}

const struct subcommand filter_command = {
    "filter",
    "try, set or show a submit filter in Lua",
    "usage: muster filter try FILE | set FILE | show | remove [--name NAME] [--dir D]\n"
    "\n"
    "A filter is written as Slurm's job_submit.lua is, and may refuse or change each job that is\n"
    "submitted or altered. try runs it on the jobs that are unfinished or in history, with the "
    "queue\n"
    "and walltime that they got and without their scripts, and says what it would do.\n"
    "\n"
    "  --name NAME   for a site that has several, which run in the order of their names\n"
    "\nexample: muster filter try job_submit.lua\n",
    run,
};
