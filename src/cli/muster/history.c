/* history.c - the cluster's finished jobs as a log that `muster simulate` can replay. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/tree.h"
#include "base/units.h"
#include "base/version.h"
#include "cli/muster/command.h"

/* The format's. */
enum {
    UNKNOWN = -1,
    FAILED = 0,
    COMPLETED = 1,
    CANCELLED = 5,
};

/* The format has numbers for names, from 1 in the order of their first use. */
struct alias {
    const char *name;
    int64_t number;
    struct tree_link link;
};

struct export
{
    int64_t nodes, ncpus;
    int64_t jobs;
    int64_t first_s;
    struct tree users, groups, queues;
};

static int64_t number_of(const struct muster_object *object, const char *name)
{
    const struct muster_value *value = muster_get(object, name);

    return value ? value->number : UNKNOWN;
}

static int64_t alias_of(struct tree *aliases, const struct muster_object *job,
                        const char *attribute)
{
    const char *name = muster_get(job, attribute)->text;
    struct alias *alias = tree_find(aliases, &name);

    if (!alias) {
        alias = NEW(struct alias);
        *alias = (struct alias){copy_string(name), (int64_t)tree_count(aliases) + 1};
        tree_insert(aliases, alias);
    }
    return alias->number;
}

static void forget_aliases(struct tree *aliases)
{
    for (struct alias *alias; (alias = tree_pop(aliases)); free(alias))
        free((char *)alias->name);
}

static void count_node(void *context, const struct muster_object *node)
{
    struct export *export = context;

    export->nodes++;
    export->ncpus += number_of(node, "resources_available.ncpus");
}

static int64_t per_cpu(int64_t total, int64_t unit, int64_t ncpus)
{
    return total < 0 || ncpus <= 0 ? UNKNOWN : total / unit / ncpus;
}

static void print_job(void *context, const struct muster_object *job)
{
    struct export *export = context;

    if (!strpbrk(muster_get(job, "job_state")->text, "FX") || muster_get(job, "array"))
        return;

    int64_t submit_s = number_of(job, "ctime") / 1000;
    int64_t ncpus = number_of(job, "Resource_List.ncpus");
    int64_t status = number_of(job, "Exit_status");
    bool ran = muster_get(job, "stime");

    if (export->jobs++ == 0)
        printf("; UnixStartTime: %" PRId64 "\n;\n", export->first_s = submit_s);

    /* A job of less than a second counts as one of a second, since 0 means that it did not run. */
    const int64_t fields[] = {
        export->jobs,
        submit_s - export->first_s,
        ran ? number_of(job, "stime") / 1000 - submit_s : UNKNOWN,
        ran ? MAX(number_of(job, "resources_used.walltime"), 1) : UNKNOWN,
        ran ? ncpus : UNKNOWN,
        per_cpu(number_of(job, "resources_used.cput"), 1, ncpus),
        per_cpu(number_of(job, "resources_used.mem"), KIB, ncpus),
        ncpus,
        number_of(job, "Resource_List.walltime"),
        per_cpu(number_of(job, "Resource_List.mem"), KIB, ncpus),
        !ran || muster_get(job, "deleted") ? CANCELLED
        : status == 0                      ? COMPLETED
                                           : FAILED,
        alias_of(&export->users, job, "euser"),
        alias_of(&export->groups, job, "egroup"),
        UNKNOWN,
        alias_of(&export->queues, job, "queue"),
        UNKNOWN,
        UNKNOWN,
        UNKNOWN,
    };

    ARRAY_EACH (field, fields)
        printf("%" PRId64 "%c", *field, field + 1 < fields + COUNT(fields) ? ' ' : '\n');
}

static int run(int argc, char **argv)
{
    struct tree no_aliases = TREE(struct alias, link, by_name);
    struct export export = {.users = no_aliases, .groups = no_aliases, .queues = no_aliases};
    const char *directory = NULL;
    bool as_swf = false;

    read_flags(
        &history_command, argc, argv,
        (const struct flag[]){{"swf", FLAG_SWITCH, &as_swf}, {"dir", FLAG_TEXT, &directory}, {0}},
        0, 0);
    if (!as_swf)
        die(EXIT_USAGE, "name the format, which is --swf; to read the history, use qstat -x");

    struct muster *muster = connect_to(directory);

    require(muster, muster_list(muster, MUSTER_NODE, NULL, NULL, count_node, &export));
    printf("; Version: 2.2\n; Conversion: muster " MUSTER_VERSION "\n; MaxNodes: %" PRId64
           "\n; MaxProcs: %" PRId64 "\n",
           export.nodes, export.ncpus);
    require(
        muster,
        muster_list(muster, MUSTER_JOB, NULL,
                    &(struct muster_filter){
                        .history = true, .elements = true, .skips_pending = true, .states = "FXB"},
                    print_job, &export));
    forget_aliases(&export.users);
    forget_aliases(&export.groups);
    forget_aliases(&export.queues);
    muster_close(muster);
    return 0;
}

const struct subcommand history_command = {
    "history",
    "export the finished jobs as a workload log",
    "usage: muster history --swf [--dir D]\n"
    "\n"
    "Prints the jobs that are in history in the Standard Workload Format, for `muster simulate`.\n"
    "Jobs, users, groups and queues are numbered from 1, so the log names nobody.\n"
    "\nexample: muster history --swf > site.swf\n",
    run,
};
