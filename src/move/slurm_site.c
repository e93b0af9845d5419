/* slurm_site.c - what Slurm has in its state and not in its files: the next job id, reservations
 * and past usage. Carrying them again changes nothing but what has grown since. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "base/units.h"
#include "dialect/slurm/limit_keys.h"
#include "move/scheduler.h"

char *shown_value(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        const char *value = at + strlen(key);

        if (*value++ == '=' && (at == text || at[-1] == ' '))
            return must(strndup(value, starts_with(value, "(null)") || starts_with(value, "N/A")
                                           ? 0
                                           : strcspn(value, " \n")));
    }
    return copy_string("");
}

char *slurm_setting(const struct scheduler *scheduler, const char *name)
{
    char *text = command_output(scheduler, (const char *[]){"scontrol", "show", "config", NULL});
    char *found = copy_string("");

    for (char *rest = text, *value; (value = strsep(&rest, "\n"));)
        if (same(trim(strsep(&value, "=")), name) && value)
            replace_string(&found, trim(value));
    free(text);
    return found;
}

void carry_next_id(struct scheduler *to, const char *id, bool is_dry_run)
{
    if (!is_dry_run)
        require_muster(to->muster, muster_set(to->muster, MUSTER_SERVER, NULL,
                                              &(struct muster_setting){"next_job_id", id}, 1));
    printf("Job ids %s on from %s or above.\n", is_dry_run ? "would go" : "go", id);
}

static void add_shown(struct setting_list *to, const char *line, const char *key,
                      const char *attribute)
{
    char *value = shown_value(line, key);

    if (*value)
        add_setting(to, attribute, MUSTER_SET, value);
    free(value);
}

static void add_flags(struct setting_list *to, const char *name, const char *flags)
{
    static const char *const known[][3] = {
        {"MAINT", "maintenance", "true"},       {"OVERLAP", "overlap", "true"},
        {"IGNORE_JOBS", "ignore_jobs", "true"}, {"FLEX", "flexible", "true"},
        {"STATIC", "keep_nodes", "true"},       {"HOURLY", "repeats", "hourly"},
        {"DAILY", "repeats", "daily"},          {"WEEKLY", "repeats", "weekly"},
        {"WEEKDAY", "repeats", "weekdays"},     {"WEEKEND", "repeats", "weekends"}};

    EACH_ITEM (flag, flags) {
        size_t before = to->count;

        ARRAY_EACH (row, known)
            if (same((*row)[0], flag.text))
                add_setting(to, (*row)[1], MUSTER_SET, (*row)[2]);
        if (to->count == before &&
            !list_has("SPEC_NODES,ALL_NODES,PART_NODES,ANY_NODES", flag.text))
            complain("warning: reservation %s loses its flag %s", name, flag.text);
    }
}

/* It keeps the nodes that it has. One that has fewer CPUs than those is one of CPUs. */
static void add_size(struct setting_list *to, const char *line, const struct tree *nodes)
{
    char *list = shown_value(line, "Nodes"), *tres = shown_value(line, "TRES"),
         *licences = shown_value(line, "Licenses");
    struct text names = {0};
    int64_t all_cpus = 0;

    add_shown(to, line, "Nodes", "nodes");
    hostlist_expand(list, &names, &(struct error){0});
    EACH_WORD (name, text_bytes(&names))
        all_cpus += tree_find(nodes, &name)
                        ? ((const struct moved_node *)tree_find(nodes, &name))->ncpus
                        : 0;
    if (number_after(tres, "cpu=") < all_cpus)
        add_setting(to, "ncpus", MUSTER_SET, show_integer(number_after(tres, "cpu=")).text);
    EACH_ITEM (licence, licences) {
        char *count = licence.text;
        char *attribute = format_string("licences.%s", strsep(&count, ":"));

        add_setting(to, attribute, MUSTER_SET, count ? count : "1");
        free(attribute);
    }
    text_free(&names);
    free(list);
    free(tres);
    free(licences);
}

static void carry_reservation(struct scheduler *to, const char *line, const struct tree *nodes,
                              bool is_dry_run)
{
    char *name = shown_value(line, "ReservationName"), *flags = shown_value(line, "Flags");
    struct setting_list settings = {0};

    if (*name && muster_list(to->muster, MUSTER_RESERVATION, name, NULL, NULL, NULL) ==
                     MUSTER_UNKNOWN_RESERVATION) {
        add_shown(&settings, line, "StartTime", "start");
        add_shown(&settings, line, "EndTime", "end");
        add_shown(&settings, line, "Users", "users");
        add_shown(&settings, line, "Groups", "groups");
        add_shown(&settings, line, "Accounts", "accounts");
        add_size(&settings, line, nodes);
        add_flags(&settings, name, flags);
        if (is_dry_run || muster_create(to->muster, MUSTER_RESERVATION, name, settings.all,
                                        settings.count) == MUSTER_OK)
            printf("Reservation %s %s carried over.\n", make_printable(name),
                   is_dry_run ? "would be" : "is");
        else
            complain("warning: reservation %s is not carried over: %s", name,
                     muster_message(to->muster));
    }
    setting_list_free(&settings);
    free(name);
    free(flags);
}

/* From a list like cpu=12,billing=30, or for a QOS cpu=N(12),billing=100(30), in minutes. */
static void add_spending(struct setting_list *to, const char *list)
{
    static const char *const units[][2] = {{"cpu=", "carried_core_seconds"},
                                           {"gres/gpu=", "carried_gpu_seconds"},
                                           {"billing=", "carried_billing_seconds"}};

    EACH_ITEM (item, list) {
        const char *number =
            strchr(item.text, '(') ? strchr(item.text, '(') : strchr(item.text, '=');
        int64_t minutes = number ? strtoll(number + 1, NULL, 10) : 0;

        ARRAY_EACH (unit, units)
            if (starts_with(item.text, (*unit)[0]) && minutes > 0 && minutes < INT64_MAX / 60)
                add_setting(to, (*unit)[1], MUSTER_SET, show_integer(60 * minutes).text);
    }
}

/* Returns whether there was any. It frees the settings. */
static bool carry_usage_of(struct muster *muster, enum muster_kind kind, const char *name,
                           struct setting_list *usage, bool is_dry_run)
{
    enum muster_status status = is_dry_run || !usage->count
                                    ? MUSTER_OK
                                    : muster_set(muster, kind, name, usage->all, usage->count);
    bool has_any = usage->count;

    if (status != MUSTER_OK && kind == MUSTER_ASSOCIATION)
        status = muster_create(muster, kind, name, usage->all, usage->count);
    if (status >= MUSTER_UNREACHABLE)
        require_muster(muster, status);
    if (status != MUSTER_OK)
        complain("warning: the usage of %s is not carried over: %s", name, muster_message(muster));
    setting_list_free(usage);
    return has_any && status == MUSTER_OK;
}

static size_t carry_association_usage(const struct scheduler *slurm, struct muster *muster,
                                      bool is_dry_run)
{
    char *text =
        command_output(slurm, (const char *[]){"sshare", "--all", "-nP",
                                               "--format=Account,User,RawUsage,GrpTRESRaw", NULL});
    size_t count = 0;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *account = trim(strsep(&line, "|")), *user = strsep(&line, "|"),
                   *raw = strsep(&line, "|");
        char *name = line ? format_string("%s%s%s", account, *user ? ":" : "", user) : NULL;
        struct setting_list usage = {0};

        if (!name)
            continue;
        if (*user && strtoll(raw, NULL, 10) > 0)
            add_setting(&usage, "carried_usage", MUSTER_SET, raw);
        add_spending(&usage, line);
        count += carry_usage_of(muster, *user ? MUSTER_ASSOCIATION : MUSTER_ACCOUNT, name, &usage,
                                is_dry_run);
        free(name);
    }
    free(text);
    return count;
}

static size_t carry_qos_usage(const struct scheduler *slurm, struct muster *muster, bool is_dry_run)
{
    char *text = command_output(
        slurm, (const char *[]){"scontrol", "--oneliner", "show", "assoc_mgr", "flags=qos", NULL});
    size_t count = 0;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *name = shown_value(line, "QOS"), *minutes = shown_value(line, "GrpTRESMins");
        struct setting_list usage = {0};

        name[strcspn(name, "(")] = '\0';
        add_spending(&usage, minutes);
        count += carry_usage_of(muster, MUSTER_QOS, name, &usage, is_dry_run);
        free(name);
        free(minutes);
    }
    free(text);
    return count;
}

void carry_slurm_site(struct scheduler *slurm, struct scheduler *to, bool is_dry_run)
{
    char *next_id = slurm_setting(slurm, "NEXT_JOB_ID"),
         *storage = slurm_setting(slurm, "AccountingStorageType");
    char *reservations = command_output(
        slurm, (const char *[]){"scontrol", "--oneliner", "show", "reservation", NULL});
    struct tree nodes = nodes_of(to);

    if (!*next_id)
        die(EXIT_FAILURE,
            "the scontrol in %s is not Slurm's; name the folder of Slurm's commands with --bin",
            slurm->bin.text);
    carry_next_id(to, next_id, is_dry_run);
    for (char *rest = reservations; rest;)
        carry_reservation(to, strsep(&rest, "\n"), &nodes, is_dry_run);
    if (strstr(storage, "slurmdbd"))
        printf("The usage of %zu accounts, users and QOS %s carried over.\n",
               carry_association_usage(slurm, to->muster, is_dry_run) +
                   carry_qos_usage(slurm, to->muster, is_dry_run),
               is_dry_run ? "would be" : "is");
    nodes_free(&nodes);
    free(next_id);
    free(storage);
    free(reservations);
}
