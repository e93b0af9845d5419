#include "cli/slurm/slurm.h"

#include <errno.h>

#include "dialect/slurm/job_options.h"

static const char *phrase_for(enum muster_status status)
{
    switch (status) {
    case MUSTER_UNKNOWN_JOB:
        return "Invalid job id specified: ";
    case MUSTER_JOB_FINISHED:
        return "Job/step already completing or completed: ";
    case MUSTER_UNKNOWN_QUEUE:
        return "Invalid partition name specified: ";
    case MUSTER_UNKNOWN_NODE:
        return "Invalid node name specified: ";
    case MUSTER_NOT_PERMITTED:
        return "Access/permission denied: ";
    case MUSTER_TOO_LARGE:
        return "Requested node configuration is not available: ";
    default:
        return "";
    }
}

int report(const struct muster *muster, enum muster_status status)
{
    if (status != MUSTER_OK || *muster_message(muster))
        complain("%s: %s%s", status == MUSTER_OK ? "warning" : "error", phrase_for(status),
                 muster_message(muster));
    return status != MUSTER_OK;
}

void require(const struct muster *muster, enum muster_status status)
{
    if (report(muster, status))
        exit(EXIT_FAILURE);
}

static struct words warnings;

void require_valid(bool is_valid, int status, const char *what, const struct error *error)
{
    print_warnings(&warnings);
    if (!is_valid)
        fatal(status, "%s%s%s", what ? what : "", what ? ": " : "", error->text);
}

struct options command_options(const struct option_row *rows, size_t count)
{
    return (struct options){rows, count, program_invocation_short_name, &warnings};
}

struct options command_job_options(void)
{
    return job_options(program_invocation_short_name, &warnings);
}

char **read_options(struct options *options, int argc, char **argv, bool in_order)
{
    struct error error;
    char **operands = options_read(options, argc, argv, in_order, &error);

    require_valid(operands, EXIT_BAD_OPTION, NULL, &error);
    return operands;
}

int64_t count_given(const struct options *options, const char *name)
{
    struct error error;
    int64_t count;

    require_valid(given_count(options, name, &count, &error), EXIT_BAD_OPTION, NULL, &error);
    return count;
}

bool abbreviates(const char *word, const char *full)
{
    return word && *word && strncasecmp(word, full, strlen(word)) == 0;
}
