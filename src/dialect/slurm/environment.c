#include "dialect/slurm/environment.h"

#include "base/alloc.h"
#include "base/ulimits.h"

bool is_job_variable(const char *variable)
{
    return starts_with(variable, "SLURM") && !starts_with(variable, "SLURM_CONF=");
}

static bool is_exported(const char *variable, bool exports_all, bool for_step)
{
    /* A request id would turn the job's own submissions into retries of this one. */
    if (!strchr(variable, '=') || starts_with(variable, "MUSTER_REQUEST_ID="))
        return false;
    if (is_job_variable(variable))
        return for_step;
    return exports_all || starts_with(variable, "SLURM");
}

bool add_exported_variables(struct words *to, const struct options *options,
                            const struct submitter *submitter, bool for_step)
{
    char *list = copy_string(given_or(options, "export", "ALL"));
    struct words named = {0};
    bool exports_all = false;

    for (char *rest = list; rest;) {
        char *value = cut_unquoted(&rest, ",");
        const char *name = strsep(&value, "=");
        const char *own = submitter_variable(submitter, name);

        exports_all |= !value && same_ignoring_case(name, "ALL");
        if (value || own)
            words_printf(&named, "%s=%s", name, value ? unquote(value) : own);
    }
    for (char *const *variable = submitter->environment; variable && *variable; variable++)
        if (is_exported(*variable, exports_all, for_step))
            words_add(to, copy_string(*variable));
    for (size_t i = 0; i < named.count; i++)
        words_add(to, copy_string(named.all[i]));
    words_free(&named);
    free(list);
    return exports_all;
}

void add_submit_variables(struct words *to, const struct options *options,
                          const struct submitter *submitter)
{
    add_echoes(to, options);
    if (given(options, "dependency"))
        words_printf(to, "SLURM_JOB_DEPENDENCY=%s", given(options, "dependency"));
    words_printf(to, "SLURM_SUBMIT_HOST=%s", submitter->host);
    words_printf(to, "SLURM_SUBMIT_DIR=%s", submitter->directory);
}

char *propagated_ulimits(const struct options *options, const struct submitter *submitter)
{
    const char *names = given_or(options, "propagate", "");
    struct text list = {0};
    struct error error;

    if (!submitter->user && !same_ignoring_case(names, "none") &&
        !ulimits_describe(&list, *names ? names : "all", &error))
        note_bad_value(options, "propagate", error.text);
    return text_take(&list);
}
