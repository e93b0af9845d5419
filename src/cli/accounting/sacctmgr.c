/* sacctmgr.c - add, change, delete and show accounts, their users, and QOS. */
#include "cli/accounting/sacctmgr.h"

#include <ctype.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/slurm/slurm.h"

#define SWITCHES                                                                                   \
    "WithAssoc,WithCoordinator,WithDeleted,WithSubAccounts,WOLimits,WOPLimits,WOPInfo,Tree,Clean," \
    "OnlyDefaults,Group"

/* clang-format off */
static const struct option_row rows[] = {
    {"immediate", 'i', NULL, WORKS, "make changes without asking"},
    {"associations", 's', NULL, WORKS, "as WithAssoc"},
    {"quiet", 'Q', NULL, WORKS, "do not say what is changed"},
    {"readonly", 'r', NULL, WORKS, "refuse to change anything"},
    TABLE_ROWS,
    {"oneliner", 'o', NULL, WORKS, "changes nothing, since each record is on one line"},
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    {"usage", 0, NULL, WORKS, "only name the options"},
    {"version", 'V', NULL, WORKS, "print the version"},
    {"verbose", 'v', NULL, IGNORED, "there is no more to tell"},
};
/* clang-format on */

static struct words kept_values;

static bool is_one_of(const char *word, const char *list, size_t least)
{
    EACH_ITEM (name, list)
        if (begins_word(word, name.text, least))
            return true;
    return false;
}

void assignments_add(struct assignments *list, const char *word)
{
    size_t length = strcspn(word, "=");
    bool is_signed = length > 0 && word[length] && strchr("+-", word[length - 1]);
    bool is_name = !word[length] && !is_one_of(word, SWITCHES, 5);

    words_add(&kept_values, copy_string(is_name ? word : word + length + (word[length] != '\0')));
    APPEND(list->all, list->count,
           ((struct assignment){is_name ? copy_string("Names")
                                        : must(strndup(word, length - is_signed)),
                                unquote(trim(kept_values.all[kept_values.count - 1])),
                                (char)(is_signed ? word[length - 1] : 0)}));
}

void assignments_free(struct assignments *list)
{
    while (list->count > 0)
        free(list->all[--list->count].key);
    free(list->all);
}

const char *take(struct assignments *list, const char *keys, size_t least)
{
    struct text values = {0};
    bool is_given = false;

    for (struct assignment *given = list->all; given && given < list->all + list->count; given++) {
        if (!is_one_of(given->key, keys, least))
            continue;
        text_printf(&values, "%s%s", values.size ? "," : "", given->value);
        is_given = given->is_used = true;
    }
    if (!is_given)
        return NULL;
    words_add(&kept_values, text_take(&values));
    return kept_values.all[kept_values.count - 1];
}

const char *take_lowered(struct assignments *list, const char *keys, size_t least)
{
    char *values = (char *)take(list, keys, least);

    for (char *letter = values; letter && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return values;
}

void require_all_used(const struct assignments *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *key = list->all[i].key;

        if (!list->all[i].is_used)
            fatal(EXIT_FAILURE, "Unknown option: %.64s; %s", key,
                  begins_word(key, "Partitions", 4)
                      ? "an association holds in all partitions, so give the partition a QOS or "
                        "its AllowAccounts"
                      : "--help lists what there is");
    }
}

static enum entity entity_named(const char *word)
{
    static const char *const names[] = {[ENTITY_ACCOUNT] = "accounts,acct",
                                        [ENTITY_ASSOCIATION] = "associations",
                                        [ENTITY_USER] = "users",
                                        [ENTITY_QOS] = "qos",
                                        [ENTITY_COORDINATOR] = "coordinators",
                                        [ENTITY_CLUSTER] = "clusters",
                                        [ENTITY_TRES] = "tres"};

    for (size_t i = 0; word && i < COUNT(names); i++)
        if (is_one_of(word, names[i], 1))
            return (enum entity)i;
    fatal(EXIT_FAILURE,
          "No valid entity in command: %.64s; there are account, association, cluster, "
          "coordinator, qos, tres and user",
          word ? word : "");
}

static const struct manager_verb {
    const char *names;
    void (*run)(struct manager *manager, struct statement *statement);
    bool has_entity, changes;
} verbs[] = {
    {"add,create", plan_add, true, true},
    {"modify,update", plan_modify, true, true},
    {"delete,remove", plan_delete, true, true},
    {"show,list", print_entities, true},
    {"dump", print_dump},
    {"load", plan_load, false, true},
};

static int run_statement(struct muster *muster, const struct options *options, char **words)
{
    struct manager manager = {muster,
                              options,
                              objects_new(muster, MUSTER_ACCOUNT),
                              objects_new(muster, MUSTER_ASSOCIATION),
                              objects_new(muster, MUSTER_USER),
                              objects_new(muster, MUSTER_QOS)};
    const struct manager_verb *verb = verbs;

    while (!is_one_of(*words, verb->names, 1))
        if (++verb == verbs + COUNT(verbs))
            fatal(EXIT_FAILURE,
                  "invalid keyword: %.64s; there are add, modify, delete, show, dump and load",
                  *words);
    if (verb->changes && given(options, "readonly"))
        fatal(EXIT_FAILURE, "Can't run this command in readonly mode");

    struct statement statement = {verb->has_entity ? entity_named(*++words) : ENTITY_CLUSTER};
    bool is_setting = verb->run == plan_add;

    while (*++words) {
        if (same_ignoring_case(*words, "set") || same_ignoring_case(*words, "where"))
            is_setting = same_ignoring_case(*words, "set") || verb->run == plan_add;
        else
            assignments_add(is_setting ? &statement.settings : &statement.conditions, *words);
    }
    take_cluster(&manager, &statement.conditions);
    take_cluster(&manager, &statement.settings);
    verb->run(&manager, &statement);
    require_all_used(&statement.conditions);
    require_all_used(&statement.settings);

    int status = verb->changes ? commit(&manager) : 0;

    plan_free(&manager);
    assignments_free(&statement.conditions);
    assignments_free(&statement.settings);
    return status;
}

/* Until the first that fails. */
static int run_lines(struct muster *muster, const struct options *options)
{
    char *line = NULL;
    size_t capacity;
    int status = 0;

    while (!status &&
           (!isatty(STDIN_FILENO) || (fputs("sacctmgr: ", stdout) >= 0 && fflush(stdout) == 0)) &&
           getline(&line, &capacity, stdin) > 0) {
        struct text plain = {0};
        struct words words = {0};
        struct error error;

        text_printf(&plain, "%s", line);
        text_to_unix(&plain);
        require_valid(split_shell_words(trim(plain.data), &words, &error), NULL, &error);

        bool is_over = words.count && is_one_of(*words.all, "exit,quit", 4);

        status = words.count && !is_over ? run_statement(muster, options, words.all) : 0;
        words_free(&words);
        text_free(&plain);
        if (is_over)
            break;
    }
    free(line);
    return status;
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **words = read_options(&sacctmgr, &options, argc, argv);

    return *words ? run_statement(muster, &options, words) : run_lines(muster, &options);
}

const struct command sacctmgr = {
    "sacctmgr",
    "usage: sacctmgr [OPTION...] add account|user|qos|coordinator NAME,... [KEY=VALUE...]\n"
    "       sacctmgr modify account|user|qos|cluster [where] NAME,... [Account=NAME] set "
    "KEY=VALUE...\n"
    "       sacctmgr delete account|user|qos|coordinator NAME,... [Account=NAME]\n"
    "       sacctmgr show account|association|user|qos|cluster|tres [NAME,...] [Account=NAME]\n"
    "           [User=NAME] [WithAssoc] [WithCoord] [Tree] [Format=KEY[%WIDTH],...]\n"
    "       sacctmgr dump CLUSTER [File=FILE] | load FILE\n"
    "An account takes Parent Description Organization; a user Account DefaultAccount AdminLevel.\n"
    "Both take Fairshare QOS[+|-] DefaultQOS MaxJobs MaxSubmitJobs. A QOS takes Priority Flags\n"
    "Preempt PreemptMode UsageFactor MinTRES, and MaxJobs MaxSubmitJobs MaxTRES with PU or PA.\n"
    "All take GrpJobs GrpSubmitJobs GrpTRES GrpTRESMins MaxTRES MaxWall RawUsage. -1 clears one.\n"
    "example: sacctmgr -i add user alice Account=physics MaxJobs=10\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
