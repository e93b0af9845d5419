/* qselect.c - print the ids of the jobs that meet some conditions. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/tree.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/pbs/pbs.h"
#include "dialect/pbs/datetime.h"

enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
};

struct condition {
    char *attribute;
    unsigned relations; /* that satisfy it */
    const char *value;
};

struct qselect_conditions {
    struct muster_filter filter;
    struct words owners;
    const char *states; /* NULL for any */
    bool arrays_only;
    struct condition *conditions;
    size_t count;
};

/* `text` is ".OP.VALUE", or just the value for one that is equal. Takes over `attribute`. */
static void add_condition(struct qselect_conditions *selection, char *attribute, const char *text)
{
    static const char *const operators[] = {[LESS] = ".lt.",           [EQUAL] = ".eq.",
                                            [LESS | EQUAL] = ".le.",   [GREATER] = ".gt.",
                                            [LESS | GREATER] = ".ne.", [GREATER | EQUAL] = ".ge."};
    struct condition condition = {attribute, EQUAL, text};

    for (unsigned relations = 1; relations < COUNT(operators); relations++)
        if (starts_with(text, operators[relations]))
            condition =
                (struct condition){attribute, relations, text + strlen(operators[relations])};
    APPEND(selection->conditions, selection->count, condition);
}

static void add_resources(struct qselect_conditions *selection, char *list)
{
    for (char *item; (item = strsep(&list, ","));) {
        int length = (int)strcspn(item, ".=");

        if (!item[length])
            die(EXIT_USAGE, "illegal -l value: write it like walltime.gt.01:00:00 or ncpus=4");
        add_condition(selection, format_string("Resource_List.%.*s", length, item),
                      item + length + (item[length] == '='));
    }
}

static int64_t number_like(const struct muster_value *value, const char *text)
{
    struct error error;
    int64_t number;
    time_t seconds;

    if (value->type == MUSTER_TIME && parse_datetime(text, time(NULL), &seconds, &error))
        return 1000 * (int64_t)seconds;
    if (value->type == MUSTER_TIME ||
        !(value->type == MUSTER_SIZE       ? parse_size(text, &number, &error)
          : value->type == MUSTER_DURATION ? parse_duration(text, &number, &error)
          : value->type == MUSTER_BOOLEAN  ? parse_boolean(text, &number, &error)
          : value->type == MUSTER_DECIMAL
              ? parse_decimal(text, &number, &error)
              : parse_integer(text, -MAX_SIZE_BYTES, MAX_SIZE_BYTES, &number, &error)))
        die(EXIT_USAGE, "%s: %s", value->name, error.text);
    return number;
}

static bool holds(const struct condition *condition, const struct muster_object *job)
{
    const struct muster_value *value = muster_get(job, condition->attribute);

    if (!value)
        return condition->relations == (LESS | GREATER);

    bool is_text = value->type == MUSTER_TEXT || value->type == MUSTER_LIST;
    int64_t other = is_text ? 0 : number_like(value, condition->value);
    int order = is_text ? strcmp(value->text, condition->value) : COMPARE(value->number, other);

    return condition->relations & (order < 0 ? LESS : order > 0 ? GREATER : EQUAL);
}

static void consider(void *context, const struct muster_object *job)
{
    const struct qselect_conditions *selection = context;
    bool is_array = muster_get(job, "array");
    bool wanted =
        (!selection->states || strstr(selection->states, text_of(job, "job_state", ""))) &&
        (selection->arrays_only ? is_array : !(is_array && selection->filter.elements));

    for (size_t i = 0; i < selection->count && wanted; i++)
        wanted = holds(&selection->conditions[i], job);
    if (wanted)
        puts(job->name);
}

static void read_option(struct qselect_conditions *selection, int option)
{
    static const char *const attributes[] = {
        ['N'] = "Job_Name",  ['A'] = "Account_Name", ['P'] = "project",       ['p'] = "Priority",
        ['r'] = "Rerunable", ['h'] = "Hold_Types",   ['a'] = "Execution_Time"};

    selection->filter.history |= option == 'x' || option == 'H';
    selection->filter.elements |= option == 'T';
    selection->arrays_only |= option == 'J';
    if (option == 's' || option == 'H')
        selection->states = option == 's' ? optarg : "FX";
    if (option == 's' && optarg[strspn(optarg, "BEFHMQRSTUWX")])
        die(EXIT_USAGE, "illegal -s value: use any of the letters BEFHQRSWX");
    if (option == 'u')
        selection->filter.owners = add_users(&selection->owners, optarg);
    if (option == 'q')
        selection->filter.queue = optarg;
    if (option == 'l')
        add_resources(selection, optarg);
    if ((size_t)option < COUNT(attributes) && attributes[option])
        add_condition(selection, copy_string(attributes[option]), optarg);
    if (option == '?')
        usage_error(&qselect);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct qselect_conditions selection = {0};

    for (int option; (option = getopt(argc, argv, "a:A:h:HJl:N:p:P:q:r:s:Tu:x")) != -1;)
        read_option(&selection, option);
    if (optind < argc)
        usage_error(&qselect);
    selection.filter.brief = selection.count == 0;

    int status = selection.filter.queue ? strip_server(muster, (char *)selection.filter.queue) : 0;

    if (status == 0)
        status = report(
            muster, muster_list(muster, MUSTER_JOB, NULL, &selection.filter, consider, &selection));
    for (size_t i = 0; i < selection.count; i++)
        free(selection.conditions[i].attribute);
    free(selection.conditions);
    words_free(&selection.owners);
    return status;
}

const struct command qselect = {
    "qselect",
    "usage: qselect [-u USER,...] [-s STATES] [-q QUEUE] [-N NAME] [-A ACCOUNT] [-P PROJECT] [-h "
    "HOLDS]\n"
    "               [-r y|n] [-p [.OP.]N] [-a [.OP.]TIME] [-l RESOURCE.OP.VALUE,...] [-x | -H] [-J "
    "| -T]\n"
    "OP is eq, ne, lt, le, gt or ge. -x adds finished jobs, and -H has only those. -J has only "
    "arrays,\n"
    "and -T their elements in their place.\n"
    "example: qdel $(qselect -u $USER -s Q -l ncpus.ge.16)\n",
    run,
};
