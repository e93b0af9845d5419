#include "cli/slurm/slurm.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/process.h"
#include "cli/slurm/help.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/job_state.h"
#include "dialect/slurm/spelling.h"

#define POLICY_VIOLATED                                                                            \
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
#define BAD_GRES "Invalid generic resource (gres) specification"
#define BAD_TIME "Requested time limit is invalid (missing or exceeds some limit)"

enum {
    EXIT_BAD_JOB_OPTION = 255
};

/* The first that fits counts. */
static const struct phrase {
    enum muster_status status; /* MUSTER_OK for any */
    const char *attribute;     /* how the one that was refused begins */
    const char *text;
} phrases[] = {
    {MUSTER_NOT_PERMITTED, "", "Access/permission denied"},
    {MUSTER_UNKNOWN_ACCOUNT, "Account_Name",
     "Invalid account or account/partition combination specified"},
    {MUSTER_UNKNOWN_QOS, "", "Invalid qos specification"},
    {MUSTER_UNKNOWN_RESERVATION, "", "Requested reservation is invalid"},
    {MUSTER_OVER_LIMIT, "qos.", POLICY_VIOLATED},
    {MUSTER_OVER_LIMIT, "account.", POLICY_VIOLATED},
    {MUSTER_OK, "depend", "Job dependency problem"},
    {MUSTER_OK, "array", "Invalid job array specification"},
    {MUSTER_OK, "tasks.constraint", "Invalid feature specification"},
    {MUSTER_OK, "tasks.preferred", "Invalid feature specification"},
    {MUSTER_OK, "Resource_List.walltime", BAD_TIME},
    {MUSTER_OK, "deadline", BAD_TIME},
    {MUSTER_UNKNOWN_RESOURCE, "node_resources", BAD_GRES},
    {MUSTER_UNKNOWN_RESOURCE, "Resource_List", "Invalid license specification"},
    {MUSTER_UNKNOWN_JOB, "", "Invalid job id specified"},
    {MUSTER_JOB_FINISHED, "", "Job/step already completing or completed"},
    {MUSTER_UNKNOWN_QUEUE, "", "Invalid partition name specified"},
    {MUSTER_UNKNOWN_NODE, "", "Invalid node name specified"},
    {MUSTER_TOO_LARGE, "", "Requested node configuration is not available"},
    {MUSTER_QUEUE_DISABLED, "", "Required partition not available (inactive or drain)"},
    {MUSTER_OVER_LIMIT, "", "Job violates accounting/QOS policy"},
};

static const char *phrase_for(const struct muster *muster, enum muster_status status)
{
    if (status == MUSTER_TOO_LARGE && starts_with(muster_message(muster), "walltime "))
        return BAD_TIME;
    ARRAY_EACH (phrase, phrases)
        if (status != MUSTER_OK && (phrase->status == status || phrase->status == MUSTER_OK) &&
            starts_with(muster_attribute(muster), phrase->attribute))
            return phrase->text;
    return "";
}

static int report_that(const char *what, const struct muster *muster, enum muster_status status)
{
    const char *phrase = phrase_for(muster, status);
    char *message =
        (status == MUSTER_FILTERED ? copy_string : in_slurms_words)(muster_message(muster));

    if (status == MUSTER_OVER_LIMIT && *limit_reason(muster_attribute(muster)))
        complain("error: %s", limit_reason(muster_attribute(muster)));

    if (status == MUSTER_UNKNOWN_RESOURCE) /* a list of PBS's resources follows its name */
        message[strcspn(message, ";")] = '\0';
    if (status != MUSTER_OK)
        complain("error: %s%s%s%s%s%s", what, *what ? ": " : "", phrase, *phrase ? ": " : "",
                 message,
                 status == MUSTER_UNKNOWN_RESOURCE
                     ? " is unknown; see sinfo -o %G, and scontrol show licenses"
                     : "");
    else if (*message)
        complain("warning: %s", message);
    free(message);
    return status != MUSTER_OK;
}

int report(const struct muster *muster, enum muster_status status)
{
    return report_that("", muster, status);
}

/* Lets a script tell a job that was refused from one that has failed. */
static int failure_status(int otherwise)
{
    return list_has("sbatch,srun,salloc", program_invocation_short_name)
               ? (int)number_in("SLURM_EXIT_ERROR", otherwise)
               : otherwise;
}

void require_that(const char *what, const struct muster *muster, enum muster_status status)
{
    if (report_that(what, muster, status))
        exit(failure_status(EXIT_FAILURE));
}

void require(const struct muster *muster, enum muster_status status)
{
    require_that("", muster, status);
}

void require_valid(bool is_valid, const char *what, const struct error *error)
{
    if (!is_valid)
        fatal(EXIT_FAILURE, "%s%s%s", what ? what : "", what ? ": " : "", error->text);
}

struct options options_of(const struct command *command)
{
    static struct findings findings;

    return (struct options){*command->options, command->name, &findings};
}

void settle(const struct options *options)
{
    struct findings *findings = options->findings;
    bool is_for_job = options->table.rows == job_option_table.rows;

    print_warnings(&findings->warnings);
    for (size_t i = 0; i < findings->mistakes.count; i++)
        complain("error: %s", findings->mistakes.all[i]);
    if (findings->mistakes.count)
        exit(failure_status(is_for_job && findings->has_bad_option ? EXIT_BAD_JOB_OPTION
                                                                   : EXIT_FAILURE));
}

char **read_command_line(const struct command *command, struct options *options, int argc,
                         char **argv, bool in_order)
{
    char **operands = options_read(options, argc, argv, in_order, 0);

    for (struct options *last = options;
         in_order && *operands && same(*operands, ":") && command != &srun;)
        operands = options_read(last = next_component(last), argc - (int)(operands - argv),
                                operands, true, 0);

    share_options(options);
    if (given(options, "help"))
        print_help(command);
    else if (given(options, "usage"))
        print_usage(command);
    else if (given(options, "version"))
        puts(SLURM_VERSION);
    else
        return operands;
    exit(EXIT_SUCCESS);
}

char **read_options(const struct command *command, struct options *options, int argc, char **argv)
{
    struct options line = options_of(command);
    char **operands = read_command_line(command, &line, argc, argv, false);

    *options = options_of(command);
    options_read_environment(options, this_submitter(), NULL);
    options_override(options, &line);
    settle(options);
    return operands;
}

int64_t count_given(const struct options *options, const char *name)
{
    int64_t count = given_count(options, name);

    settle(options);
    return count;
}

static void note_name(void *name, const struct muster_object *server)
{
    snprintf(name, MAX_NAME_LENGTH + 1, "%s", server->name);
}

const char *cluster_name(struct muster *muster)
{
    static char name[MAX_NAME_LENGTH + 1];

    if (!*name)
        require(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_name, name));
    return name;
}

const char *named_cluster(struct muster *muster, const struct options *options)
{
    if (!*given_or(options, "clusters", ""))
        return NULL;

    const char *own = cluster_name(muster);

    EACH_ITEM (name, given(options, "clusters"))
        if (!same_ignoring_case(name.text, own) && !list_has("all,-1", name.text))
            fatal(EXIT_FAILURE, "No cluster '%.64s' known; this one is %s, and reaches no other",
                  name.text, own);
    return own;
}

struct display display_of(const struct options *options)
{
    const char *format = getenv("SLURM_TIME_FORMAT");
    const char *unit = given_or(options, "units", given(options, "noconvert") ? "M" : NULL);

    if (unit && (!*unit || !strchr("KMGTP", toupper(*unit))))
        fatal(EXIT_FAILURE, "Invalid unit type '%.8s'; it is K, M, G, T or P", unit);
    if (format && !strchr(format, '%') && !same(format, "relative")) {
        if (*format && !same(format, "standard"))
            complain("error: invalid SLURM_TIME_FORMAT = '%.64s'; it is standard, relative or a "
                     "format for strftime",
                     format);
        format = NULL;
    }
    return (struct display){format, (char)(unit ? toupper(*unit) : 0)};
}

bool abbreviates(const char *word, const char *full)
{
    return word && *word && strncasecmp(word, full, strlen(word)) == 0;
}
