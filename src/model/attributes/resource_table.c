/* resource_table.c - the attributes of a resource that a site defines. */
#include "base/alloc.h"
#include "model/attributes/attribute.h"

#define FIELD(name) .offset = offsetof(ResourceRecord, name)

SET(set_flags)
{
    const char *flags = edit->text;

    if (flags[strspn(flags, "hnqm")])
        return refuse(STATUS__BAD_VALUE,
                      "flag: \"%.16s\" is not made of h (of nodes), n (consumable on nodes) and q "
                      "(consumable in the cluster)",
                      flags);

    struct outcome outcome = set_field(row, edit);

    return !refused(&outcome) && strchr(flags, 'm') ? done_but("the flag m has no effect in muster")
                                                    : outcome;
}

/* clang-format off */
static const struct attribute rows[] = {
    {"type", TYPE__TEXT, BY_MANAGER, "boolean, long, float, size, string or string_array.",
     FIELD(type), "string", .choices = resource_type_words},
    {"flag", TYPE__TEXT, BY_MANAGER,
     "h: nodes have it. nh: jobs use it up on nodes. q: jobs use it up in the cluster as a whole.",
     FIELD(flags), .max = 8, .set = set_flags},
};
/* clang-format on */

const struct table resource_table = {KIND__RESOURCE, "resource", rows, COUNT(rows)};
