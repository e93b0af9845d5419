/* pbs.c - what `qmgr -c 'p s'` prints. Most of it means the same here, and goes through as it is.
 */

#include "import/pbs.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cli/qmgr/directive.h"
#include "cli/qmgr/script.h"

#define BUILT_IN "ngpus,features,gpu_type,tmp_disk"

/* Limits as they were written before one attribute could name whom it is for. */
static const struct old_limit {
    const char *name, *attribute, *party;
} old_limits[] = {
    {"max_running", "max_run", "o:PBS_ALL"},
    {"max_queuable", "max_queued", "o:PBS_ALL"},
    {"max_user_queuable", "max_queued", "u:PBS_GENERIC"},
    {"max_user_run", "max_run", "u:PBS_GENERIC"},
    {"max_group_run", "max_run", "g:PBS_GENERIC"},
    {"max_user_run_soft", "max_run_soft", "u:PBS_GENERIC"},
    {"max_group_run_soft", "max_run_soft", "g:PBS_GENERIC"},
    {"max_user_res", "max_run_res", "u:PBS_GENERIC"},
    {"max_group_res", "max_run_res", "g:PBS_GENERIC"},
    {"max_user_res_soft", "max_run_res_soft", "u:PBS_GENERIC"},
    {"max_group_res_soft", "max_run_res_soft", "g:PBS_GENERIC"},
    {"resources_available", "max_run_res",
     "o:PBS_ALL"}, /* but not the server's licences, or a node's */
};

bool read_pbs_lines(struct old_site *site, const char *path, pbs_line_fn *take, void *context,
                    struct error *error)
{
    struct text content = {0};
    bool ok = !path || read_site_file(site, path, &content, error);
    size_t number = 0;

    for (char *rest = content.data; ok && rest;) {
        char *line = strsep(&rest, "\n");

        number++;
        if (strchr("#", line[strspn(line, " \t")]))
            continue;
        ok = (!strstr(line, NO_BREAK_SPACE) || fail(error, RETYPE_SPACES)) &&
             take(context, line, path, number, error) && has_room_for_settings(site, error);
        if (!ok)
            error_set(error, "%s, line %zu: %s", path, number, error->text);
    }
    text_free(&content);
    return ok;
}

static bool import_old_limit(struct old_site *site, struct old_setting *source,
                             struct object_name object)
{
    const char *member = source->key + strcspn(source->key, ".");

    ARRAY_EACH (limit, old_limits) {
        if (strlen(limit->name) != (size_t)(member - source->key) ||
            strncasecmp(source->key, limit->name, strlen(limit->name)) != 0)
            continue;
        if (same(limit->name, "resources_available") && object.kind != MUSTER_QUEUE &&
            (object.kind == MUSTER_NODE || !list_has(".ncpus,.mem,.ngpus,.nodect", member)))
            return false;

        char *attribute = format_string("%s%s", limit->attribute, member);
        char *line = format_string("[%s=%s]", limit->party, source->value);

        carry_setting(site, source, object, (struct muster_setting){attribute, line, MUSTER_ADD});
        free(attribute);
        free(line);
        return true;
    }
    return false;
}

static void import_resource_setting(struct old_site *site, struct old_setting *source,
                                    struct object_name resource)
{
    const char *flags = source->value;

    if (!same_ignoring_case(source->key, "flag")) {
        carry(site, source, resource, source->key, source->value);
        return;
    }
    if (strpbrk(flags, "nhqf"))
        carry(site, source, resource, "flag",
              !strchr(flags, 'h')    ? "q"
              : strpbrk(flags, "nf") ? "nh"
                                     : "h");
    if (strpbrk(flags, "irf"))
        mark_not_carried(source, "every user may see and ask for it, and each chunk uses it up; a "
                                 "submit filter can guard it");
    mark_needless(source, "an agent is told all of a job's resources");
}

/* Keeps what the scheduler's own settings depend on. */
static void remember(struct pbs_import *import, struct old_setting *source,
                     struct object_name object)
{
    struct pbs_queue *queue = import->queue_count ? &import->queues[import->queue_count - 1] : NULL;

    if (object.kind == MUSTER_QUEUE && queue && same(queue->name, object.name)) {
        if (same_ignoring_case(source->key, "Priority"))
            queue->priority = strtoll(source->value, NULL, 10);
        queue->routes |= same_ignoring_case(source->key, "route_destinations");
    } else if (object.kind == MUSTER_SERVER) {
        import->has_default_memory |=
            list_names("default_chunk.mem,resources_default.mem", "", source->key);
    }
}

static void import_setting(struct pbs_import *import, struct old_setting *source,
                           struct object_name object, struct muster_setting setting)
{
    remember(import, source, object);
    if (object.kind == MUSTER_RESOURCE && list_has(BUILT_IN, object.name)) {
        mark_needless(source, "muster has that resource already");
    } else if (object.kind == MUSTER_RESOURCE) {
        import_resource_setting(import->site, source, object);
    } else if (same_ignoring_case(source->key, "node_group_key") && object.kind == MUSTER_SERVER) {
        import->node_group_key = source;
    } else if (same_ignoring_case(source->key, "preempt_queue_prio")) {
        import->express_priority = source;
    } else if (same_ignoring_case(source->key, "preempt_order")) {
        import->preempt_order = source;
    } else if (same_ignoring_case(source->key, "acl_roots")) {
        carry(import->site, source, object, "root_jobs", "true");
    } else if (!judge_by_rules(source, pbs_rules) &&
               !import_old_limit(import->site, source, object)) {
        /* Whoever has made the new cluster stays a manager of it. */
        if (list_names("managers,operators", "", setting.name) && setting.operation == MUSTER_SET)
            setting.operation = MUSTER_ADD;
        carry_setting(import->site, source, object, setting);
    }
}

static void import_directive(struct pbs_import *import, const struct directive *directive,
                             const char *name, const char *path, size_t number)
{
    struct object_name object = {directive->kind, directive->kind == MUSTER_SERVER ? "" : name};

    if (directive->verb == CREATE && directive->kind != MUSTER_SERVER) {
        struct old_setting *source = add_old_setting(import->site, path, number, "create", name);

        if (object.kind == MUSTER_RESOURCE && list_has(BUILT_IN, name))
            mark_needless(source, "muster has that resource already");
        else
            create_object_for(import->site, source, object);
        if (object.kind == MUSTER_QUEUE)
            APPEND(import->queues, import->queue_count, ((struct pbs_queue){source->value}));
    }
    for (size_t i = 0; i < directive->setting_count; i++) {
        const struct muster_setting *setting = &directive->settings[i];

        import_setting(import,
                       add_old_setting(import->site, path, number, setting->name, setting->value),
                       object, *setting);
    }
}

/* The scheduler's attributes are taken as the server's. A hook is reported once, where it is
 * created. Returns NULL if nothing is left to do. The caller frees the result. */
static char *in_our_language(struct old_site *site, const char *text, const char *path,
                             size_t number)
{
    char verb[16] = "", kind[16] = "", name[MAX_NAME_LENGTH + 1] = "";
    int after_kind = 0, after_name = 0;

    sscanf(text, "%15s %15s%n %64s%n", verb, kind, &after_kind, name, &after_name);
    if (same_ignoring_case(kind, "sched") && after_name)
        return format_string(
            "%s server %s", same_ignoring_case(verb, "create") ? "list" : verb,
            text + (strchr("=+-", text[after_name + (int)strspn(text + after_name, " \t")])
                        ? after_kind
                        : after_name));
    if (!list_names("hook,pbshook", "", kind))
        return copy_string(text);
    if (same_ignoring_case(verb, "create"))
        mark_not_carried(add_old_setting(site, path, number, "hook", name),
                         "write a queuejob or modifyjob hook as a submit filter in Lua, and any "
                         "other as the nodes' prologue, epilogue or health_check");
    return NULL;
}

static bool import_text(struct pbs_import *import, const char *text, const char *path,
                        size_t number, struct error *error)
{
    char *ours = in_our_language(import->site, text, path, number);
    struct directive directive = {.verb = LIST};
    bool ok = !ours || directive_parse(&directive, ours, error);

    if (ok && directive.verb != LIST &&
        ((directive.verb != CREATE && directive.verb != SET) || directive.names.count > 1 ||
         (directive.kind > MUSTER_NODE && directive.kind != MUSTER_RESOURCE)))
        ok = fail(error, "PBS prints no such line; give the output of qmgr -c 'print server'");
    if (ok && directive.verb != LIST)
        import_directive(import, &directive, directive.names.count ? directive.names.all[0] : "",
                         path, number);
    directive_free(&directive);
    free(ours);
    return ok && has_room_for_settings(import->site, error);
}

static bool import_server(struct pbs_import *import, const char *path, struct error *error)
{
    struct text content = {0};
    bool ok = read_site_file(import->site, path, &content, error);
    struct script script = {content.data};

    for (const char *text; ok && (text = script_next(&script));)
        ok = import_text(import, text, path, script.line, error) ||
             fail(error, "%s, line %zu: %s", path, script.line, error->text);
    text_free(&content);
    return ok && (import->site->setting_count ||
                  fail(error, "%s has no settings; save the output of qmgr -c 'print server' in it",
                       path));
}

bool import_pbs(struct old_site *site, struct pbs_files files, struct error *error)
{
    struct pbs_import import = {site};
    bool ok = import_server(&import, files.server, error) &&
              import_pbs_nodes(&import, files.nodes, error) &&
              import_sched_config(&import, files.sched_config, error);

    if (ok && !import.has_default_memory)
        carry(site, NULL, THE_SERVER, "default_chunk.mem", "0");
    if (ok) {
        drop_first_queue(site);
        judge_the_rest(site, pbs_rules);
    }
    free(import.queues);
    return ok;
}
