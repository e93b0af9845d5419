/* nice.c - Slurm's nice values, as priorities. */

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "dialect/slurm/job_spec.h"
#include "cli/slurm/slurm.h"

void add_nice(struct setting_list *settings, const char *text)
{
    struct error error;
    int64_t nice = 100;

    if (*text && !parse_integer(text, INT32_MIN, INT32_MAX, &nice, &error))
        fatal(EXIT_BAD_OPTION, "--nice: %s", error.text);
    settings_add(settings, "Priority", show_integer(MIN(MAX(-nice, -1024), 1023)).text);
}

static void note_cap(void *cap, const struct muster_object *object)
{
    if (object->kind == MUSTER_SERVER)
        *(int64_t *)cap = number_of(object, "max_user_priority", INT64_MAX);
    else if (!same(text_of(object, "role", ""), "user"))
        *(int64_t *)cap = INT64_MAX;
}

bool may_prioritize(struct muster *muster, const struct setting_list *settings, struct error *error)
{
    int64_t priority = 0;
    int64_t cap = 0;

    for (size_t i = 0; i < settings->count; i++)
        if (same(settings->all[i].name, "Priority"))
            priority = strtoll(settings->all[i].value, NULL, 10);
    if (priority > cap)
        require(muster, muster_list(muster, MUSTER_SERVER, NULL, NULL, note_cap, &cap));
    if (priority > cap)
        require(muster, muster_list(muster, MUSTER_CALLER, NULL, NULL, note_cap, &cap));
    return priority <= cap ||
           fail(error, "only an operator may go below a nice value of %" PRId64, -cap);
}
