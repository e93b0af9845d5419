#include "head/reference.h"

#include <stdio.h>

#include "base/alloc.h"
#include "model/attribute.h"

static void print_row(const struct attribute *row)
{
    static const char *const types[] = {
        [TYPE__TEXT] = "text", [TYPE__INTEGER] = "integer",   [TYPE__BOOLEAN] = "boolean",
        [TYPE__SIZE] = "size", [TYPE__DURATION] = "duration", [TYPE__TIME] = "time",
        [TYPE__LIST] = "list", [TYPE__VARIABLES] = "list",
    };
    static const char *const setters[] = {
        [BY_NOBODY] = "", [BY_OWNER] = "owner", [BY_MANAGER] = "manager"};

    printf("| `%s` | %s | %s | %s | %s |\n", row->name, types[row->type], setters[row->set_by],
           row->initial ? row->initial : "", row->help);
}

void print_attribute_reference(void)
{
    static const struct table *const tables[] = {&server_table, &queue_table, &node_table,
                                                 &job_table};

    printf(
        "# Attributes\n\n"
        "`musterd --attributes` prints this page from the tables that the heads use. Managers set\n"
        "attributes with `qmgr`, and an owner sets a job's through the options of `qsub`.\n");
    ARRAY_EACH (table, tables) {
        printf(
            "\n## Of a %s\n\n| name | type | set by | default | meaning |\n|---|---|---|---|---|\n",
            (*table)->noun);
        EACH_ROW (row, *table)
            print_row(row);
    }
}
