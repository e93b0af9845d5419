/* scontrol_show.c - the records of jobs, nodes, partitions and licences, and lists of hosts. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/tree.h"
#include "cli/slurm/hosts.h"
#include "cli/slurm/node_fields.h"
#include "cli/slurm/reservations.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/step_selection.h"
#include "dialect/slurm/job_spec.h"
#include "dialect/slurm/job_tables.h"

struct record_printer {
    const struct options *options;
    const char *names; /* NULL for all */
    size_t count;
};

static const char *line_break(const struct record_printer *printer)
{
    return given(printer->options, "oneliner") ? " " : "\n   ";
}

static void start_record(struct record_printer *printer, const struct field *fields,
                         const void *row)
{
    struct display display = display_of(printer->options);
    struct text text = {0};

    add_record(&text, fields, row, &display, line_break(printer));
    fputs(text.data, stdout);
    text_free(&text);
    printer->count++;
}

static void end_record(const struct record_printer *printer)
{
    puts(given(printer->options, "oneliner") ? "" : "\n");
}

static void print_job(void *printer, const struct muster_job *job)
{
    bool has_details = job->nodes && given(((struct record_printer *)printer)->options, "details");

    start_record(printer, job_record, job);
    if (has_details)
        printf("%sJOB_GRES=%s%.0" PRId64, line_break(printer), job->ngpus ? "gpu:" : "(null)",
               job->ngpus);
    for (int64_t i = 0; has_details && i < job->node_count; i++)
        printf("%s  Nodes=%s CPUs=%" PRId64, line_break(printer), job->nodes[i].node,
               job->nodes[i].ncpus);
    end_record(printer);
}

static int show_jobs(const struct scontrol_call *call)
{
    struct record_printer printer = {call->options, *call->words};
    struct options no_filters = {0};
    struct selection selection = {&no_filters,        printer.names,       .history = printer.names,
                                  .visit = print_job, .context = &printer, .with_estimates = true};

    if (select_jobs(call->muster, &selection))
        return fputs(UNKNOWN_JOB, stderr) >= 0;
    if (printer.count == 0 && !given(call->options, "quiet"))
        puts("No jobs in the system");
    return 0;
}

static void print_step(void *printer, const struct sacct_row *line)
{
    start_record(printer, step_record, line);
    end_record(printer);
}

static int show_steps(const struct scontrol_call *call)
{
    struct record_printer printer = {call->options, *call->words};
    struct options no_filters = {0};

    if (select_running_steps(call->muster, (struct selection){&no_filters, printer.names},
                             print_step, &printer))
        return 0;
    if (printer.names)
        printf("Job step %s not found\n", printer.names);
    else if (!given(call->options, "quiet"))
        puts("No job steps in the system");
    return printer.names != NULL;
}

static void print_group(struct record_printer *printer, const struct field *fields,
                        struct node_group *group)
{
    start_record(printer, fields, group);
    end_record(printer);
    free(group->names);
}

static int conclude(const struct record_printer *printer, const char *kind)
{
    if (printer->count || !printer->names)
        return 0;
    printf("%s %s not found\n", kind, printer->names);
    return EXIT_FAILURE;
}

static int show_nodes(const struct scontrol_call *call)
{
    struct record_printer printer = {call->options, *call->words};
    struct inventory inventory = take_inventory(call->muster);

    for (const struct slurm_node *node = inventory.nodes;
         node < inventory.nodes + inventory.node_count; node++) {
        struct node_group group = {&inventory, .node = node};

        if (printer.names && !hosts_include(printer.names, node->name))
            continue;
        node_group_add(&group, node);
        print_group(&printer, node_record, &group);
    }
    inventory_free(&inventory);
    return conclude(&printer, "Node");
}

static int show_partitions(const struct scontrol_call *call)
{
    struct record_printer printer = {call->options, *call->words};
    struct inventory inventory = take_inventory(call->muster);

    for (size_t i = 0; i < inventory.partition_count; i++) {
        struct node_group group = {&inventory, &inventory.partitions[i]};

        if (printer.names && !list_has(printer.names, group.partition->name))
            continue;
        for (size_t j = 0; j < inventory.node_count; j++)
            if (partition_has(group.partition, &inventory.nodes[j]))
                node_group_add(&group, &inventory.nodes[j]);
        print_group(&printer, partition_record, &group);
    }
    inventory_free(&inventory);
    return conclude(&printer, "Partition");
}

static void print_licences(void *context, const struct muster_object *server)
{
    static const char prefix[] = "resources_available.";
    struct record_printer *printer = context;

    for (const struct muster_value *total = server->values;
         total < server->values + server->value_count; total++) {
        if (!starts_with(total->name, prefix) || total->type != MUSTER_INTEGER)
            continue;

        const char *name = total->name + strlen(prefix);
        char *assigned = format_string("resources_assigned.%s", name);
        int64_t used = number_of(server, assigned, 0);

        if (!printer->names || same(printer->names, name))
            printf("LicenseName=%s%s Total=%" PRId64 " Used=%" PRId64 " Free=%" PRId64
                   " Reserved=0 Remote=no\n",
                   name, given(printer->options, "oneliner") ? "" : "\n   ", total->number, used,
                   total->number - used);
        printer->count++;
        free(assigned);
    }
}

static int show_licences(const struct scontrol_call *call)
{
    struct record_printer printer = {call->options, *call->words};

    require(call->muster,
            muster_list(call->muster, MUSTER_SERVER, NULL, NULL, print_licences, &printer));
    if (printer.count == 0)
        puts("No licenses configured in Slurm.");
    return 0;
}

static void print_reservation(void *printer, const struct muster_object *reservation)
{
    const char *name = ((const struct record_printer *)printer)->names;

    if (name && !same(name, reservation->name))
        return;
    start_record(printer, reservation_record, reservation);
    end_record(printer);
}

static int show_reservations(const struct scontrol_call *call)
{
    struct record_printer printer = {call->options, *call->words};

    visit_reservations(call->muster, print_reservation, &printer);
    if (!printer.names && printer.count == 0)
        puts(NO_RESERVATIONS);
    return conclude(&printer, "Reservation");
}

static int show_hosts(const struct scontrol_call *call)
{
    const char *hosts = *call->words ? *call->words : getenv("SLURM_JOB_NODELIST");

    hosts = hosts ? hosts : getenv("SLURM_NODELIST");

    bool is_compressed = !same(call->name, "hostnames");
    struct words names = {0};
    struct text list = {0};
    struct error error;

    if (!hosts)
        fatal(EXIT_FAILURE, "host list is empty");
    require_valid(read_hosts_or_file(hosts, this_submitter(), &names, &error), NULL, &error);
    if (same(call->name, "hostlistsorted") && names.count)
        qsort(names.all, names.count, sizeof *names.all, by_name);
    hostlist_compress(&list, names.all, names.count);
    for (size_t i = 0; i < (is_compressed ? 1 : names.count); i++)
        puts(is_compressed ? text_string(&list) : names.all[i]);
    text_free(&list);
    words_free(&names);
    return 0;
}

int scontrol_show(const struct scontrol_call *call)
{
    static const struct scontrol_word entities[] = {{"jobs", show_jobs},
                                                    {"steps", show_steps},
                                                    {"jobid", show_jobs},
                                                    {"steps", show_steps},
                                                    {"nodes", show_nodes},
                                                    {"nodename", show_nodes},
                                                    {"partitions", show_partitions},
                                                    {"partitionname", show_partitions},
                                                    {"licenses", show_licences},
                                                    {"config", scontrol_config},
                                                    {"reservations", show_reservations},
                                                    {"reservationname", show_reservations},
                                                    {"hostnames", show_hosts},
                                                    {"hostlist", show_hosts},
                                                    {"hostlistsorted", show_hosts},
                                                    {0}};
    char *name = *call->words;

    if (!name)
        fatal(EXIT_FAILURE,
              "too few arguments for keyword:show; say job, node, partition or config");

    const struct scontrol_word *entity =
        find_scontrol_word(entities, strsep(&name, "="), "invalid entity");

    return entity->run(&(struct scontrol_call){call->muster, call->options, entity->name,
                                               name ? &name : call->words + 1});
}
