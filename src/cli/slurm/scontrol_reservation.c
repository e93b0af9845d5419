/* scontrol_reservation.c - create and change reservations, and reboot nodes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/scontrol_keys.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"
#include "dialect/values.h"

enum value_form {
    AS_IT_IS,
    NODES,
    MOMENT,
    SPAN,
    FLAGS,
    LICENCES,
    TRES,
};

/* In the order in which they are set, so that an end follows the start. */
static const struct reservation_key {
    const char *names, *attribute;
    enum value_form form;
} keys[] = {
    {"StartTime", "start", MOMENT},
    {"EndTime", "end", MOMENT},
    {"Duration", "duration", SPAN},
    {"Nodes", "nodes", NODES},
    {"NodeCnt,NodeCount", "node_count"},
    {"CoreCnt,CoreCount,CPUCnt,CPUCount", "ncpus"},
    {"TRES", NULL, TRES},
    {"PartitionName", "queue"},
    {"Features", "constraint"},
    {"Licenses", NULL, LICENCES},
    {"Users", "users"},
    {"Groups", "groups"},
    {"Accounts", "accounts"},
    {"Comment", "comment"},
    {"Flags", NULL, FLAGS},
};

/* One with no attribute is what a reservation does anyway. */
static const struct reservation_flag {
    const char *names, *attribute, *value;
} flags[] = {
    {"maintenance", "maintenance", "true"},
    {"overlap", "overlap", "true"},
    {"ignore_jobs", "ignore_jobs", "true"},
    {"flex", "flexible", "true"},
    {"static_alloc", "keep_nodes", "true"},
    {"hourly", "repeats", "hourly"},
    {"daily", "repeats", "daily"},
    {"weekly", "repeats", "weekly"},
    {"weekday", "repeats", "weekdays"},
    {"weekend", "repeats", "weekends"},
    {"license_only,any_nodes,part_nodes,spec_nodes,replace_down"},
};

static bool is_short_for(const char *word, const char *names)
{
    EACH_ITEM (name, names)
        if (abbreviates(word, name.text))
            return true;
    return false;
}

static void read_flags(struct update *update, const char *text, bool takes_away)
{
    EACH_ITEM (item, text) {
        const char *word = item.text + (*item.text == '-' || *item.text == '+');
        const struct reservation_flag *flag = flags;

        while (flag < flags + COUNT(flags) && !is_short_for(word, flag->names))
            flag++;
        if (flag < flags + COUNT(flags) && flag->attribute)
            update_set(update, flag->attribute, takes_away || *item.text == '-' ? "" : flag->value);
        else if (is_short_for(
                     word,
                     "magnetic,first_cores,no_hold_jobs_after,purge_comp,replace,time_float") ||
                 starts_with(word, "purge_comp="))
            complain("warning: the flag %s is ignored", word);
        else if (flag == flags + COUNT(flags))
            fatal(EXIT_FAILURE, "Error parsing flags %.64s; scontrol --help lists them", word);
    }
}

/* "matlab:2", or in TRES "cpu=8,node=2,license/matlab=2". */
static void read_amounts(struct update *update, const char *text, bool are_tres)
{
    EACH_ITEM (item, text) {
        char *count = item.text;
        const char *name = strsep(&count, ":*=");
        char *licence =
            format_string("licences.%s", strchr(name, '/') ? strchr(name, '/') + 1 : name);

        update_set(update,
                   are_tres && same(name, "cpu")    ? "ncpus"
                   : are_tres && same(name, "node") ? "node_count"
                                                    : licence,
                   count ? count : "1");
        free(licence);
    }
}

static void read_key(struct update *update, const struct reservation_key *key, char sign,
                     const char *text)
{
    struct error error = {"only a list takes += and -="};
    int64_t number = 0;

    require_valid(sign == '=' || (key->form != MOMENT && key->form != SPAN), key->names, &error);
    if (key->form == MOMENT || key->form == SPAN) {
        require_valid(key->form == MOMENT ? parse_moment(text, true, &number, &error)
                                          : parse_time_limit(text, &number, &error),
                      key->names, &error);
        update_set(update, key->attribute,
                   number ? show_integer(key->form == MOMENT ? number / 1000 : number).text : "");
    } else if (key->form == FLAGS) {
        read_flags(update, text, sign == '-');
    } else if (key->form == LICENCES || key->form == TRES) {
        read_amounts(update, text, key->form == TRES);
    } else {
        update_set(update, key->attribute,
                   key->form == NODES && same_ignoring_case(text, "all") ? "ALL" : text);
        if (sign != '=')
            update->settings[update->count - 1].operation =
                sign == '+' ? MUSTER_ADD : MUSTER_SUBTRACT;
    }
}

/* NULL for a word that names the reservation. */
static const struct reservation_key *key_of(const char *word)
{
    char *name = must(strndup(word, strcspn(word, "+-=")));
    const struct reservation_key *key = keys;

    while (key < keys + COUNT(keys) && !(strchr(word, '=') && is_short_for(name, key->names)))
        key++;
    if (key == keys + COUNT(keys) && !abbreviates(name, "ReservationName"))
        refuse_word("Unknown parameter of a reservation", name);
    free(name);
    return key < keys + COUNT(keys) ? key : NULL;
}

/* Returns the name that the words give, or NULL. */
static const char *read_words(struct update *update, char **words)
{
    const char *name = NULL;

    ARRAY_EACH (key, keys) {
        for (char **word = words; *word; word++) {
            if (key_of(*word) == key)
                read_key(update, key, (*word)[strcspn(*word, "+-=")], strchr(*word, '=') + 1);
            else if (!key_of(*word) && strchr(*word, '='))
                name = strchr(*word, '=') + 1;
        }
    }
    return name;
}

/* The value of the first of those attributes that it sets, or NULL. */
static const char *value_of(const struct update *update, const char *attributes)
{
    for (size_t i = 0; i < update->count; i++)
        if (list_has(attributes, update->settings[i].name))
            return update->settings[i].value;
    return NULL;
}

static void note_count(void *made, const struct muster_object *server)
{
    *(int64_t *)made = number_of(server, "reservations_made", 0);
}

int scontrol_create_reservation(const struct scontrol_call *call)
{
    struct update update = {MUSTER_RESERVATION};
    const char *given_name = read_words(&update, call->words),
               *people = value_of(&update, "users,groups,accounts");
    int64_t made = 0;

    if (!value_of(&update, "start") || !value_of(&update, "end,duration") || !people)
        fatal(EXIT_FAILURE, "a reservation needs a StartTime, a Duration or an EndTime, and Users, "
                            "Groups or Accounts");
    if (value_of(&update, "queue") && !value_of(&update, "nodes,node_count,ncpus"))
        update_set(&update, "nodes", "ALL");
    require(call->muster, muster_list(call->muster, MUSTER_SERVER, NULL, NULL, note_count, &made));
    people += *people == '-';

    char *name = given_name
                     ? copy_string(given_name)
                     : format_string("%.*s_%" PRId64, (int)strcspn(people, ","), people, made + 1);
    int status = report(call->muster, muster_create(call->muster, MUSTER_RESERVATION, name,
                                                    update.settings, update.count));

    if (!status)
        printf("Reservation created: %s\n", name);
    free(name);
    update_free(&update);
    return status;
}

int scontrol_update_reservation(const struct scontrol_call *call)
{
    struct update update = {MUSTER_RESERVATION};
    const char *name = read_words(&update, call->words);
    int status = report(call->muster, muster_set(call->muster, MUSTER_RESERVATION, name,
                                                 update.settings, update.count));

    if (!status)
        puts("Reservation updated.");
    update_free(&update);
    return status;
}

/* Slurm reboots each node when it is idle, and all at once. */
int scontrol_reboot(const struct scontrol_call *call)
{
    struct update update = {MUSTER_MAINTENANCE};

    update_set(&update, "run_program", "false");
    update_set(&update, "reboot", "true");
    update_set(&update, "max_failures", "0");
    update_set(&update, "drain", "false");
    for (char **word = call->words; *word; word++) {
        if (same_ignoring_case(*word, "asap"))
            update_set(&update, "drain", "true");
        else if (strncasecmp(*word, "reason=", strlen("reason=")) == 0)
            update_set(&update, "comment", strchr(*word, '=') + 1);
        else if (list_names("nextstate=down,nextstate=resume", "", *word))
            update_set(&update, "leave_offline",
                       same_ignoring_case(*word, "nextstate=down") ? "true" : "");
        else
            update_set(&update, "nodes", same_ignoring_case(*word, "all") ? "ALL" : *word);
    }
    if (!value_of(&update, "nodes"))
        fatal(EXIT_FAILURE, "Missing node list. Specify ALL|<NodeList>");

    char *name = format_string("reboot-%" PRId64, wall_ms());
    int status = report(call->muster, muster_create(call->muster, MUSTER_MAINTENANCE, name,
                                                    update.settings, update.count));

    free(name);
    update_free(&update);
    return status;
}

int scontrol_cancel_reboot(const struct scontrol_call *call)
{
    if (!*call->words)
        usage_error(&scontrol);

    struct words names = hosts_expand(*call->words);
    int status = 0;

    for (size_t i = 0; i < names.count; i++)
        status |= report(call->muster,
                         muster_set(call->muster, MUSTER_NODE, names.all[i],
                                    &(struct muster_setting){"maintenance", "", MUSTER_UNSET}, 1));
    words_free(&names);
    return status;
}
