#include "model/attributes/resource_list.h"

#include "base/alloc.h"
#include "wire/object.h"

/* protobuf-c puts a repeated field's count just before it. */
_Static_assert(offsetof(Policy, minimum) - offsetof(Policy, n_minimum) == sizeof(size_t), "layout");

static Amount ***list_in(const struct attribute *row, const void *record)
{
    return attribute_field(row, record);
}

static size_t *count_in(const struct attribute *row, const void *record)
{
    return (size_t *)list_in(row, record) - 1;
}

struct amounts resource_list_of(const struct attribute *row, const void *record)
{
    return (struct amounts){*list_in(row, record), *count_in(row, record)};
}

static struct outcome check_belongs(const struct attribute *row, const struct resource *resource)
{
    static const char *const natures[] = {
        [OF_NODE] = "a resource of nodes",   [OF_CLUSTER] = "a resource of the whole cluster",
        [OF_EITHER] = "a site's resource",   [OF_CHUNK] = "a part of select",
        [OF_JOB] = "a matter of whole jobs", [COUNTED] = "counted, not asked for",
    };
    int length = (int)strcspn(row->name, ".");

    if (!(row->variant & LEVEL(resource->level)))
        return refuse(STATUS__BAD_VALUE, "%s is %s, and has no place in this %.*s", resource->name,
                      natures[resource->level], length, row->name);
    if (row->variant & NUMBERS_ONLY &&
        (resource->type == TYPE__TEXT || resource->type == TYPE__LIST ||
         resource->type == TYPE__BOOLEAN))
        return refuse(STATUS__BAD_VALUE, "%.*s takes numbers, and %s is none", length, row->name,
                      resource->name);
    return done();
}

/* Makes `step` the result of adding it to `before`, which may be NULL, or of taking it away. */
static struct outcome combine(Amount *step, const Amount *before, bool adds,
                              const struct resource *resource)
{
    if (amount_is_number(step)) {
        step->number = (before ? before->number : 0) + (adds ? step->number : -step->number);
        if (step->number < resource->min ||
            step->number > (resource->max ? resource->max : MAX_SIZE_BYTES))
            return refuse(STATUS__BAD_VALUE, "%s would be out of its range", step->name);
        return done();
    }
    if (step->type != TYPE__LIST)
        return refuse(STATUS__BAD_VALUE,
                      "%s is neither a number nor a list; set it with =", step->name);

    struct text list = {0};

    EACH_ITEM (item, before ? before->text : "")
        if (!list_has(step->text, item.text))
            text_printf(&list, "%s%s", list.size ? "," : "", item.text);
    if (adds)
        text_printf(&list, "%s%s", list.size ? "," : "", step->text);
    wire_set(&step->text, text_string(&list));
    text_free(&list);
    return done();
}

struct outcome set_listed_resource(const struct attribute *row, const struct edit *edit)
{
    Amount ***list = list_in(row, edit->record);
    size_t *count = count_in(row, edit->record);
    struct resource resource;
    Amount *amount = NULL;
    struct shown seconds;
    struct outcome outcome = resource_find(edit->state, edit->member, &resource);
    bool takes_units =
        resource.type == TYPE__DURATION && row->set_by >= BY_OPERATOR; /* not a job's, as in PBS */

    if (!refused(&outcome))
        outcome = check_belongs(row, &resource);
    if (!refused(&outcome) && edit->operation != SETTING__OPERATION__UNSET)
        outcome = amount_parse(
            &resource, takes_units ? duration_in_seconds(edit, &seconds) : edit->text, &amount);
    if (amount && edit->operation != SETTING__OPERATION__SET)
        outcome = combine(amount, amounts_find(resource_list_of(row, edit->record), resource.name),
                          edit->operation == SETTING__OPERATION__ADD, &resource);
    if (refused(&outcome)) {
        wire_free(amount);
    } else if (amount && (amount->type != TYPE__LIST || *amount->text)) {
        amounts_put(list, count, amount);
    } else {
        amounts_remove(list, count, resource.name);
        wire_free(amount);
    }
    return outcome;
}

Value *show_listed_resource(Object *object, const struct attribute *row, const Amount *amount)
{
    char *name = format_string("%.*s.%s", (int)strcspn(row->name, "."), row->name, amount->name);
    Value *value = *amount->text ? object_add_text(object, name, amount->text)
                                 : object_add_number(object, name, amount->type, amount->number);

    free(name);
    return value;
}

Value *show_slot(Object *object, const struct attribute *row, const struct state *state,
                 uint32_t slot, int64_t number)
{
    struct resource resource = resource_in(state, slot);
    Amount *amount = amount_new(&resource, number);
    Value *value = show_listed_resource(object, row, amount);

    wire_free(amount);
    return value;
}

void show_resource_list(Object *object, const struct attribute *row, const struct subject *subject)
{
    struct amounts members = resource_list_of(row, subject->record);

    for (size_t i = 0; i < members.count; i++)
        show_listed_resource(object, row, members.all[i])->setting = row->set_by >= BY_OPERATOR;
}
