#include "step/file_names.h"

#include "base/alloc.h"
#include "base/text.h"
#include "dialect/slurm/pattern.h"

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

char *step_file_path(const char *pattern)
{
    const char *array =
        variable(getenv("SLURM_ARRAY_JOB_ID") ? "SLURM_ARRAY_JOB_ID" : "SLURM_JOB_ID");
    char *step = format_string("%s.%s", variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID"));
    const struct placeholder placeholders[] = {{'j', AS_NUMBER, variable("SLURM_JOB_ID")},
                                               {'J', AS_TEXT, step},
                                               {'A', AS_NUMBER, array},
                                               {'a', AS_NUMBER, variable("SLURM_ARRAY_TASK_ID")},
                                               {'s', AS_NUMBER, variable("SLURM_STEP_ID")},
                                               {'t', AS_NUMBER, variable("SLURM_PROCID")},
                                               {'n', AS_NUMBER, variable("SLURM_NODEID")},
                                               {'N', AS_TEXT, variable("SLURMD_NODENAME")},
                                               {'u', AS_TEXT, variable("USER")},
                                               {'x', AS_TEXT, variable("SLURM_JOB_NAME")},
                                               {0}};
    char *path = fill_pattern(".", same_ignoring_case(pattern, "none") ? "/dev/null" : pattern,
                              placeholders, false);

    free(step);
    return path;
}

static bool has_placeholder(const char *pattern, const char *letters)
{
    for (const char *next = pattern; (next = strchr(next, '%')); next++) {
        next += 1 + strspn(next + 1, DIGITS);
        if (!*next || strchr(letters, *next))
            return *next;
    }
    return false;
}

bool is_file_of_task(const char *pattern)
{
    return has_placeholder(pattern, "t");
}

bool is_file_of_node(const char *pattern)
{
    return has_placeholder(pattern, "nN");
}

bool names_one_task(const char *pattern)
{
    return *pattern && !pattern[strspn(pattern, DIGITS)];
}
