#include "head/reference.h"

#include <stdio.h>

#include "head/describe.h"
#include "model/attributes/attribute.h"
#include "model/cluster/node_table.h"
#include "model/jobs/job_table.h"
#include "model/policy/tables.h"

static void print_row(const struct attribute *row)
{
    printf("| `%s` | %s | %s | %s | %s |\n", row->name,
           row->type == TYPE__TEXT && strchr(row->name, '*') ? "the resource's"
                                                             : type_name(row->type),
           setter_name(row->set_by), row->initial ? row->initial : "", row->help);
}

static void print_heading(const char *title)
{
    printf("\n## %s\n\n| name | type | set by | default | meaning |\n|---|---|---|---|---|\n",
           title);
}

static void print_shared(const char *title, unsigned kinds)
{
    print_heading(title);
    for (size_t i = 0; i < policy_table.count; i++)
        if (policy_table.rows[i].kinds == kinds)
            print_row(&policy_table.rows[i]);
}

static void print_own(const char *title, const struct table *table)
{
    print_heading(title);
    EACH_ROW (row, table)
        if (!row->kinds || row->kinds == 1U << table->kind)
            print_row(row);
}

void print_attribute_reference(void)
{
    unsigned both = 1U << KIND__SERVER | 1U << KIND__QUEUE;

    printf(
        "# Attributes\n\n"
        "`musterd --attributes` prints this page from the tables that the heads use. Managers and\n"
        "operators set attributes with `qmgr`, and an owner sets a job's through the options of "
        "`qsub`.\n"
        "A `*` stands for the name of a resource. What a queue leaves unset of the attributes that "
        "it\n"
        "shares with the server, it takes from there; access lists, bounds and limits of both "
        "apply.\n");
    print_own("Of the server", &server_table);
    print_own("Of a queue", &queue_table);
    print_shared("Of the server or a queue", both);
    print_shared("Of the server, a queue or a limit set", both | 1U << KIND__LIMITSET);
    print_own("Of a node", &node_table);
    print_own("Of a resource", &resource_table);
    print_own("Of a job", &job_table);
}
