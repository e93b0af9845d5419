#include "head/reference.h"

#include <stdio.h>

#include "base/alloc.h"
#include "head/describe.h"
#include "model/attributes/attribute.h"
#include "model/cluster/maintenance.h"
#include "model/cluster/node_table.h"
#include "model/jobs/job_table.h"
#include "model/policy/tables.h"
#include "model/reservations/reservation.h"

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

static void print_sharers(unsigned kinds)
{
    static const char *const names[] = {
        [KIND__SERVER] = "the server",          [KIND__QUEUE] = "a queue",
        [KIND__LIMITSET] = "a limit set",       [KIND__ACCOUNT] = "an account",
        [KIND__ASSOCIATION] = "an association", [KIND__QOS] = "a QOS"};
    struct text title = {0};

    for (unsigned kind = 0; kind < COUNT(names); kind++)
        if (kinds >> kind & 1)
            text_printf(&title, "%s%s",
                        !title.size          ? "Of "
                        : kinds >> kind == 1 ? " or "
                                             : ", ",
                        names[kind]);
    print_heading(title.data);
    text_free(&title);
}

/* One section for each set of kinds that share some rows. */
static void print_shared(void)
{
    const struct attribute *rows = policy_table.rows, *end = rows + policy_table.count;

    for (const struct attribute *first = rows; first < end; first++) {
        const struct attribute *row = rows;

        while (row->kinds != first->kinds)
            row++;
        if (row != first || first->kinds == 1U << KIND__SERVER)
            continue;
        print_sharers(first->kinds);
        for (; row < end; row++)
            if (row->kinds == first->kinds)
                print_row(row);
    }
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
    print_own("Of an account", &account_table);
    printf("\nAn association, named ACCOUNT:USER, has those from `shares` on.\n");
    print_own("Of a user", &user_table);
    print_own("Of a QOS", &qos_table);
    print_shared();
    print_own("Of a submit filter", &filter_table);
    print_own("Of a node", &node_table);
    print_own("Of a reservation", &reservation_table);
    print_own("Of a maintenance", &maintenance_table);
    print_own("Of a resource", &resource_table);
    print_own("Of a job", &job_table);
}
