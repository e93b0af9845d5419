/* job_set.c - the set() of each row of a job that is more than a field. */
#include "model/jobs/job_rows.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/ulimits.h"
#include "model/attributes/attribute.h"
#include "model/attributes/resource_list.h"
#include "model/jobs/array.h"
#include "model/jobs/depend_list.h"
#include "model/jobs/dependency.h"
#include "model/jobs/holds.h"
#include "wire/ability.h"

PUBLIC_SET(set_job_holds)
{
    return holds_parse(edit->text, &((JobRecord *)edit->record)->holds);
}

PUBLIC_SET(set_job_array)
{
    return array_parse(edit->record, edit->text);
}

PUBLIC_SET(set_job_throttle)
{
    const JobRecord *job = edit->record;
    struct error error;

    if (!job->array)
        return refuse(STATUS__BAD_VALUE, "%s is for arrays", row->name);
    return parse_integer(edit->text, 0, MAX_INDEX, &job->array->max_running, &error)
               ? done()
               : refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
}

PUBLIC_SET(set_job_depend)
{
    return depend_parse(edit->state, edit->record, edit->text);
}

PUBLIC_SET(set_job_umask)
{
    if (!*edit->text || edit->text[strspn(edit->text, "01234567")] ||
        strtol(edit->text, NULL, 8) > 0777)
        return refuse(STATUS__BAD_VALUE, "umask: \"%.16s\" is not octal, like 022", edit->text);
    return set_field(row, edit);
}

PUBLIC_SET(set_job_mail_points)
{
    if (!same(edit->text, "n") && (!*edit->text || edit->text[strspn(edit->text, "abefj")]))
        return refuse(STATUS__BAD_VALUE, "\"%.16s\" is neither n nor made of a, b, e, f and j",
                      edit->text);
    return set_field(row, edit);
}

/* A mailer would take some things for options, programs or files. */
PUBLIC_SET(set_job_mail_users)
{
    EACH_ITEM (address, edit->text)
        if (strchr("-/", *address.text) || strpbrk(address.text, " |:;<>()\"\\"))
            return refuse(STATUS__BAD_VALUE, "\"%.64s\" is not an address like name@example.org",
                          address.text);
    return set_field(row, edit);
}

/* Of "GROUP[@HOST],...", the first; a job has one group on all its nodes. */
PUBLIC_SET(set_job_group)
{
    size_t length = strcspn(edit->text, "@,");

    if (length == 0 || length > MAX_USER_LENGTH)
        return refuse(STATUS__BAD_VALUE, "%s names no group", row->name);
    wire_printf(&((JobRecord *)edit->record)->spec->group, "%.*s", (int)length, edit->text);
    return done();
}

PUBLIC_SET(set_job_abilities)
{
    JobRecord *job = edit->record;
    struct error error;

    if (edit->operation > SETTING__OPERATION__UNSET)
        return refuse(STATUS__BAD_VALUE, "%s: name them all, and set it with =", row->name);
    return abilities_parse(edit->text, &job->spec->abilities, &error)
               ? done()
               : refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
}

PUBLIC_SET(set_job_task_field)
{
    JobSpec *spec = ((JobRecord *)edit->record)->spec;
    struct edit of_tasks = *edit;

    if (!spec->tasks)
        spec->tasks = WIRE_NEW(task_request);
    of_tasks.record = spec->n_components ? spec->components[spec->n_components - 1] : spec->tasks;
    return (row->variant ? set_listed_resource : set_field)(row, &of_tasks);
}

PUBLIC_SET(set_job_component)
{
    JobSpec *spec = ((JobRecord *)edit->record)->spec;

    if (!same(edit->text, show_integer((int64_t)spec->n_components + 1).text) ||
        spec->n_components + 1 >= MAX_COMPONENTS)
        return refuse(STATUS__BAD_VALUE, "%s rises one at a time from 1, up to %d", row->name,
                      MAX_COMPONENTS - 1);
    APPEND(spec->components, spec->n_components, WIRE_NEW(task_request));
    return done();
}

PUBLIC_SET(set_job_ulimits)
{
    struct error error;

    return ulimits_check(edit->text, &error)
               ? set_field(row, edit)
               : refuse(STATUS__BAD_VALUE, "%s: %s", row->name, error.text);
}

PUBLIC_SET(set_job_priority)
{
    ((JobRecord *)edit->record)->spec->nice = 0;
    return set_field(row, edit);
}

PUBLIC_SET(set_job_nice)
{
    JobSpec *spec = ((JobRecord *)edit->record)->spec;
    struct outcome outcome = set_field(row, edit);

    spec->priority = MIN(MAX(-spec->nice, -1024), 1023);
    return outcome;
}
