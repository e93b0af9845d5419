#include "wire/ability.h"

#include "base/alloc.h"

static const char *const names_by_bit[] = {"probe", "freeze", "slurm", "stage", "steps"};

bool abilities_parse(const char *names, int64_t *abilities, struct error *error)
{
    *abilities = 0;
    EACH_ITEM (name, names) {
        size_t bit = 0;

        while (bit < COUNT(names_by_bit) && !same_ignoring_case(name.text, names_by_bit[bit]))
            bit++;
        if (bit == COUNT(names_by_bit))
            return fail(error, "no agent has \"%.64s\"; pbsnodes shows what each has", name.text);
        *abilities |= INT64_C(1) << bit;
    }
    return true;
}

void object_add_abilities(Object *object, const char *name, int64_t abilities)
{
    if (!abilities)
        return;

    Value *value = object_add_text(object, name, "");

    value->type = TYPE__LIST;
    for (size_t bit = 0; bit < COUNT(names_by_bit); bit++)
        if (abilities >> bit & 1)
            value_add_item(value, names_by_bit[bit]);
    value_join_items(value, ",");
}
