#include "client/format1.h"

#include <stdlib.h>

#include "base/process.h"

static const Value *find(const Object *object, const char *name)
{
    static const Value none = VALUE__INIT;

    for (size_t i = 0; i < object->n_values; i++)
        if (same(object->values[i]->name, name))
            return object->values[i];
    return &none;
}

#define TEXT(name) find(object, name)->text
#define NUMBER(name) find(object, name)->number

static size_t count_items(const char *list, char separator)
{
    size_t count = *list != '\0';

    while (*list)
        count += *list++ == separator;
    return count;
}

/* Reads "1-9:2,20", or "-" for none. */
static size_t read_ranges(const char *text, Range **pointers, Range *ranges)
{
    size_t count = 0;

    for (char *rest = (char *)text; *rest >= '0' && *rest <= '9'; rest += *rest == ',', count++) {
        Range *range = pointers[count] = &ranges[count];

        range__init(range);
        range->first = strtoll(rest, &rest, 10);
        range->last = *rest == '-' ? strtoll(rest + 1, &rest, 10) : range->first;
        range->step = *rest == ':' ? strtoll(rest + 1, &rest, 10) : 1;
    }
    return count;
}

/* Cuts up "n1/0*2+n1/1*2+n2/0". */
static void read_exec_host(JobView *view, char *text, NodeCpus *nodes)
{
    for (char *part; (part = strsep(&text, "+")) && *part;) {
        const char *cpus = strchr(part, '*');
        char *name = strsep(&part, "/");
        size_t i = view->n_nodes;

        while (i > 0 && !same(nodes[i - 1].node, name))
            i--;
        if (i == 0) {
            i = ++view->n_nodes;
            node_cpus__init(view->nodes[i - 1] = &nodes[i - 1]);
            nodes[i - 1].node = name;
        }
        nodes[i - 1].ncpus += cpus ? strtoll(cpus + 1, NULL, 10) : 1;
    }
}

static void read_exit_status(JobView *view, int64_t status)
{
    view->end = status == -1    ? JOB_VIEW__END__NOT_STARTED
                : status == -4  ? JOB_VIEW__END__NODE_FAILED
                : status == -27 ? JOB_VIEW__END__OUT_OF_MEMORY
                : status == -28 ? JOB_VIEW__END__OUT_OF_CPU_TIME
                : status == -29 ? JOB_VIEW__END__OUT_OF_WALLTIME
                                : JOB_VIEW__END__EXITED;
    if (status >= BY_SIGNAL)
        view->signal = status - BY_SIGNAL;
    else if (status > 0)
        view->exit_code = status;
}

static JobState state_of(const Object *object)
{
    const char *letter = TEXT("job_state");

    if (strpbrk(letter, "FX"))
        return JOB_STATE__FINISHED;
    if (strpbrk(letter, "RES"))
        return *letter == 'R'   ? JOB_STATE__RUNNING
               : *letter == 'E' ? JOB_STATE__EXITING
                                : JOB_STATE__SUSPENDED;
    if (same(TEXT("blocker"), "hold"))
        return JOB_STATE__HELD;
    return list_has("dependency,start_time,array", TEXT("blocker")) ? JOB_STATE__WAITING
                                                                    : JOB_STATE__QUEUED;
}

static JobSpec spec_of(const Object *object)
{
    JobSpec spec = JOB_SPEC__INIT;
    const char *join = TEXT("Join_Path");

    spec.name = TEXT("Job_Name");
    spec.group = TEXT("egroup");
    spec.account = TEXT("Account_Name");
    spec.project = TEXT("project");
    spec.remark = TEXT("remark");
    spec.priority = NUMBER("Priority");
    spec.rerunnable = NUMBER("Rerunable");
    spec.depend = TEXT("depend");
    spec.not_before_ms = NUMBER("Execution_Time");
    spec.shell = TEXT("Shell_Path_List");
    spec.starter = TEXT("starter");
    spec.directory = TEXT("directory");
    spec.umask = TEXT("umask");
    spec.output_path = strchrnul(TEXT("Output_Path"), '/');
    spec.error_path = strchrnul(TEXT("Error_Path"), '/');
    spec.join = same(join, "oe")   ? JOIN__INTO_STDOUT
                : same(join, "eo") ? JOIN__INTO_STDERR
                                   : JOIN__SEPARATE;
    spec.appends = NUMBER("append_output");
    spec.interactive = NUMBER("interactive");
    spec.watched = NUMBER("block");
    spec.mail_points = TEXT("Mail_Points");
    spec.mail_users = TEXT("Mail_Users");
    return spec;
}

static JobView view_of(const Object *object)
{
    JobView view = JOB_VIEW__INIT;
    const char *holds = TEXT("Hold_Types");

    view.id = object->name;
    view.number = strtoll(object->name, NULL, 10);
    view.index = *TEXT("array_index") ? NUMBER("array_index") : -1;
    view.owner = TEXT("euser");
    view.queue = TEXT("queue");
    view.walltime_s = NUMBER("Resource_List.walltime");
    view.state = state_of(object);
    view.holds = (strchr(holds, 'u') ? MUSTER_HOLD_USER : 0) |
                 (strchr(holds, 'o') ? MUSTER_HOLD_OTHER : 0) |
                 (strchr(holds, 's') ? MUSTER_HOLD_SYSTEM : 0);
    view.blocker = TEXT("blocker");
    view.comment = TEXT("comment");
    view.submitted_ms = NUMBER("ctime");
    view.estimated_start_ms = NUMBER("estimated.start_time");
    view.ncpus = NUMBER("Resource_List.ncpus");
    view.mem_bytes = NUMBER("Resource_List.mem");
    view.ngpus = NUMBER("Resource_List.ngpus");
    view.node_count =
        starts_with(TEXT("Resource_List.place"), "scatter") ? NUMBER("Resource_List.nodect") : 1;
    view.run_count = NUMBER("run_count");
    view.started_ms = NUMBER("stime");
    view.elapsed_ms = 1000 * NUMBER("resources_used.walltime");
    view.cput_ms = 1000 * NUMBER("resources_used.cput");
    view.peak_mem_bytes = NUMBER("resources_used.mem");
    view.ended_ms = NUMBER("obittime");
    view.deleted = NUMBER("deleted") != 0;
    if (*TEXT("Exit_status"))
        read_exit_status(&view, NUMBER("Exit_status"));
    return view;
}

JobView *view_from_attributes(const Object *object)
{
    const char *indices = TEXT("array_indices_submitted");
    const char *pending = TEXT("array_indices_remaining");
    size_t range_count = count_items(indices, ',') + count_items(pending, ',');
    size_t part_count = count_items(TEXT("exec_host"), '+');
    void **pointers = calloc(range_count + part_count + 1, sizeof *pointers);
    Range *ranges = calloc(range_count + 1, sizeof *ranges);
    NodeCpus *nodes = calloc(part_count + 1, sizeof *nodes);
    char *exec_host = strdup(TEXT("exec_host"));
    JobView view = view_of(object), *copy = NULL;
    JobSpec spec = spec_of(object);
    Array array = ARRAY__INIT;

    if (pointers && ranges && nodes && exec_host) {
        array.indices = (Range **)pointers;
        array.n_indices = read_ranges(indices, array.indices, ranges);
        array.pending = array.indices + array.n_indices;
        array.n_pending = read_ranges(pending, array.pending, ranges + array.n_indices);
        array.max_running = NUMBER("max_run_subjobs");
        view.array = NUMBER("array") ? &array : NULL;
        view.spec = &spec;
        view.unmet = view.state == JOB_STATE__WAITING || view.state == JOB_STATE__HELD ? spec.depend
                                                                                       : view.unmet;
        view.nodes = (NodeCpus **)pointers + range_count;
        read_exec_host(&view, exec_host, nodes);
        view.node_count = view.n_nodes ? (int64_t)view.n_nodes : view.node_count;
        copy = copy_view(&view);
    }
    free(pointers);
    free(ranges);
    free(nodes);
    free(exec_host);
    return copy;
}
