/* queue.c - queues named as cloud services name them: [G[P][gpus]]{D|O|S}[R|F][cores or a suffix].
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/muster/apply.h"
#include "cli/muster/command.h"
#include "cli/muster/survey.h"

struct cloud_queue {
    const char *name;
    int64_t gpus;
    const char *gpu_type; /* NULL for none */
    const char *category;
    bool fast;
    int64_t max_cores; /* 0 is not said */
    const char *suffix;
};

/* Reads a count if there is one. */
static bool read_count(const char **cursor, const char *what, int64_t *count, struct error *error)
{
    char digits[MAX_NAME_LENGTH + 1];
    int length = (int)strspn(*cursor, DIGITS);

    snprintf(digits, sizeof digits, "%.*s", length, *cursor);
    *cursor += length;
    return length == 0 || parse_integer(digits, 1, MAX_CPUS, count, error) ||
           fail(error, "its %s: %s", what, error->text);
}

static bool skip(const char **cursor, char letter)
{
    return **cursor == letter && ++*cursor;
}

static bool parse_name(const char *name, struct cloud_queue *queue, struct error *error)
{
    const char *c = name;

    *queue = (struct cloud_queue){name};
    if (!check_name(name, error))
        return false;
    if (skip(&c, 'G')) {
        queue->gpus = 1;
        queue->gpu_type = skip(&c, 'P') ? "P100" : "V100";
        if (!read_count(&c, "GPUs", &queue->gpus, error))
            return false;
    }
    queue->category = skip(&c, 'D')   ? "Debug"
                      : skip(&c, 'O') ? "Ordinary"
                      : skip(&c, 'S') ? "Saving"
                                      : NULL;
    if (!queue->category)
        return fail(error, "character %d must be the cost category: D, O or S",
                    (int)(c - name) + 1);
    queue->fast = !skip(&c, 'R') && skip(&c, 'F');
    if (!read_count(&c, "cores", &queue->max_cores, error))
        return false;
    queue->suffix = c;
    if (*c && (queue->max_cores || isupper((unsigned char)*c)))
        return fail(error,
                    "\"%s\" is left over; a name ends with a number of cores, or with a suffix in "
                    "small letters",
                    c);
    return true;
}

static const char *charge_policy(const struct cloud_queue *queue)
{
    return queue->fast ? "core_hours" : "core_seconds";
}

static void explain_as_json(const struct cloud_queue *queue)
{
    json_t *json = must(
        json_pack("{ss sI ss? ss ss so ss ss?}", "name", queue->name, "gpus",
                  (json_int_t)queue->gpus, "gpu_type", queue->gpu_type, "category", queue->category,
                  "provision", queue->fast ? "Fast" : "Regular", "max_cores",
                  queue->max_cores ? json_integer(queue->max_cores) : json_null(), "charge_policy",
                  charge_policy(queue), "suffix", *queue->suffix ? queue->suffix : NULL));

    print_json(json);
    json_decref(json);
}

static void explain(const struct cloud_queue *queue)
{
    printf("%s\n", queue->name);
    if (queue->gpus)
        printf("  GPUs       %" PRId64 " %s to a node\n", queue->gpus, queue->gpu_type);
    else
        printf("  GPUs       none\n");
    printf("  category   %s%s\n", queue->category,
           *queue->category == 'S' ? ": a node may be reclaimed, and its jobs are then requeued"
                                   : "");
    printf("  provision  %s\n", queue->fast
                                    ? "Fast: all the nodes that jobs need are ordered at once"
                                    : "Regular: nodes are ordered one at a time");
    if (queue->max_cores)
        printf("  cores      at most %" PRId64 " to a node\n", queue->max_cores);
    printf("  charge     %s%s\n", charge_policy(queue),
           queue->fast ? ": rounded up to whole hours, at least one" : "");
    if (*queue->suffix)
        printf("  suffix     %s, which means what the site makes it mean\n", queue->suffix);
}

static void note_command(void *has_command, const struct muster_object *object)
{
    *(bool *)has_command |= muster_get(object, "provision_command") != NULL;
}

static int add(const struct cloud_queue *queue, const char *directory, bool dry_run)
{
    struct shown cores = show_integer(queue->max_cores);
    struct shown gpus = show_integer(queue->gpus);
    const struct muster_setting possible[] = {
        {"provision", queue->fast ? "fast" : "regular"},
        {"charge_policy", charge_policy(queue)},
        {"reclaimable", *queue->category == 'S' ? "true" : NULL},
        {"provision_node.ncpus", queue->max_cores ? cores.text : NULL},
        {"provision_node.ngpus", queue->gpus ? gpus.text : NULL},
        {"provision_node.gpu_type", queue->gpu_type},
        {"provision_node.category", queue->category},
        {"enabled", "true"},
        {"started", "true"},
    };
    const struct muster_setting of_nodes[] = {{"type", "string"}, {"flag", "h"}};
    struct muster_setting settings[COUNT(possible)];
    struct muster_step steps[] = {
        {MUSTER_CREATE, MUSTER_RESOURCE, "gpu_type", of_nodes, COUNT(of_nodes)},
        {MUSTER_CREATE, MUSTER_RESOURCE, "category", of_nodes, COUNT(of_nodes)},
        {MUSTER_CREATE, MUSTER_QUEUE, queue->name, settings},
    };
    struct policy_file file = {.steps = steps + !queue->gpus, .count = COUNT(steps) - !queue->gpus};
    struct muster *muster = connect_to(directory);
    bool has_command = false;

    ARRAY_EACH (setting, possible)
        if (setting->value)
            settings[steps[2].count++] = *setting;
    if (muster_list(muster, MUSTER_QUEUE, queue->name, NULL, note_command, &has_command) ==
        MUSTER_OK)
        die(EXIT_FAILURE, "queue %s exists already; change it with qmgr", queue->name);
    require(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_command, &has_command));

    int status = apply_policy(muster, &file, dry_run ? APPLY_DRY_RUN : APPLY_AND_TELL);

    if (status == 0 && !has_command)
        complain("warning: its jobs wait until provision_command is set; on a local cluster, run: "
                 "qmgr -c 'set server provision_command = \"muster provide\"'");
    muster_close(muster);
    return status;
}

static int run(int argc, char **argv)
{
    const char *directory = NULL;
    bool as_json = false;
    bool dry_run = false;
    const struct flag flags[] = {{"json", FLAG_SWITCH, &as_json},
                                 {"dry-run", FLAG_SWITCH, &dry_run},
                                 {"dir", FLAG_TEXT, &directory},
                                 {0}};
    char **operands = read_flags(&queue_command, argc, argv, flags, 2, 2);
    bool adds = same(operands[0], "add");
    struct cloud_queue queue;
    struct error error;

    if (adds ? as_json : dry_run || !same(operands[0], "explain"))
        die(EXIT_USAGE,
            "use `muster queue explain NAME [--json]` or `muster queue add NAME [--dry-run]`");
    if (!parse_name(operands[1], &queue, &error))
        die(EXIT_FAILURE,
            "%.80s is not of the form [G[P][gpus]]{D|O|S}[R|F][cores or a suffix]: %s", operands[1],
            error.text);
    if (adds)
        return add(&queue, directory, dry_run);
    (as_json ? explain_as_json : explain)(&queue);
    return 0;
}

const struct subcommand queue_command = {
    "queue",
    "explain a cloud queue's name, or add the elastic queue that it describes",
    "usage: muster queue explain NAME [--json]\n"
    "       muster queue add NAME [--dry-run] [--dir D]\n"
    "\n"
    "NAME is [G[P][gpus]]{D|O|S}[R|F][cores or a suffix], as in G4OF, GPSF, OR16, SFplus or D:\n"
    "  G      its nodes have V100 GPUs, or with P P100s; one, unless a count follows\n"
    "  D O S  the cost category: Debug, Ordinary, or Saving, whose nodes may be reclaimed\n"
    "  R F    Regular orders one node at a time, and charges core-seconds; Fast orders all at\n"
    "         once, and charges core-hours\n"
    "  cores  the most to a node\n"
    "\nexample: muster queue explain G4OF\n",
    run,
};
