/* limit_values.c - the attributes of an association or a QOS, as sacctmgr shows them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/list.h"
#include "base/tree.h"
#include "dialect/slurm/limit_keys.h"
#include "dialect/slurm/spelling.h"
#include "dialect/values.h"

/* The party's in a list of lines, or with no party the value's own. -1 if there is none. */
static int64_t limit_in(const struct muster_value *value, const char *party)
{
    struct error unused;
    int64_t number = -1;

    if (!value || !party)
        return value ? value->number : -1;
    EACH_ITEM (line, value->text) {
        char *amount = strchr(line.text, '=');

        if (!starts_with(line.text + 1, party) || amount != line.text + 1 + strlen(party))
            continue;
        amount[strlen(amount) - 1] = '\0';
        if (!parse_integer(amount + 1, 0, INT64_MAX, &number, &unused))
            parse_size(amount + 1, &number, &unused);
    }
    return number;
}

static void add_sorted(struct text *to, struct words *items)
{
    if (items->count)
        qsort(items->all, items->count, sizeof *items->all, by_text);
    for (size_t i = 0; i < items->count; i++)
        text_printf(to, "%s%s", i ? "," : "", items->all[i]);
    words_free(items);
}

/* The caller frees it. NULL if the value is not one of the key's. */
static char *tres_of(const struct limit_key *key, const char *attribute)
{
    static const char *const budgets[][2] = {{"budget_core_hours", "cpu"},
                                             {"budget_gpu_hours", "gres/gpu"},
                                             {"budget_billing_hours", "billing"}};

    ARRAY_EACH (budget, budgets)
        if (key->form == KEY_BUDGETS && same((*budget)[0], attribute))
            return copy_string((*budget)[1]);
    if (key->form == KEY_BUDGETS || !starts_with(attribute, key->attribute) ||
        attribute[strlen(key->attribute)] != '.')
        return NULL;

    const char *resource = attribute + strlen(key->attribute) + 1;

    return list_has("walltime,cput", resource) ? NULL : tres_name(resource);
}

static void add_tres(struct words *items, const struct limit_key *key,
                     const struct muster_value *value, bool in_full)
{
    char *tres = tres_of(key, value->name);
    int64_t number =
        tres && (!key->tres || same(key->tres, tres)) ? limit_in(value, key->party) : -1;
    char *start = format_string("%s%s", key->tres || !tres ? "" : tres, key->tres ? "" : "=");

    for (size_t i = 0; i < items->count; i++)
        if (starts_with(items->all[i], start))
            number = -1; /* a nearer association has set it */
    if (number >= 0 && same(tres, "mem") && !in_full && !key->tres)
        words_printf(items, "%s%s", start, show_memory(number, 0).text);
    else if (number >= 0)
        words_printf(items, "%s%" PRId64, start,
                     key->form == KEY_BUDGETS ? number / 60
                     : same(tres, "mem")      ? number / MIB
                                              : number);
    free(start);
    free(tres);
}

/* From the top down, since a list may only change the one above it. */
static void add_qos_list(struct text *to, const struct muster_object *const *objects, size_t count)
{
    char *allowed = copy_string("normal");
    struct words names = {0};

    while (count-- > 0) {
        bool is_replaced = false;

        EACH_ITEM (item, objects[count] ? text_of(objects[count], "qos", "") : "") {
            bool is_signed = *item.text == '+' || *item.text == '-';
            char *next = (*item.text == '-' ? list_without : list_with)(
                is_signed || is_replaced ? allowed : "", item.text + is_signed);

            is_replaced |= !is_signed;
            free(allowed);
            allowed = next;
        }
    }
    EACH_ITEM (name, allowed)
        words_add(&names, copy_string(name.text));
    add_sorted(to, &names);
    free(allowed);
}

/* Returns false if the object does not set it. */
static bool add_single(struct text *to, const struct limit_key *key,
                       const struct muster_object *object, bool in_full)
{
    const struct muster_value *value = object ? muster_get(object, key->attribute) : NULL;
    int64_t number = limit_in(value, key->party);

    if (!value || number < 0)
        return false;
    if (key->form == KEY_WALL)
        text_printf(to, "%s",
                    in_full ? show_integer(number / 60).text : show_span(number, true).text);
    else if (key->form == KEY_FACTOR)
        text_printf(to, "%f", strtod(value->text, NULL));
    else
        text_printf(to, "%s", key->form == KEY_LINE ? show_integer(number).text : value->text);
    return true;
}

void show_limit_key(struct text *to, const struct limit_key *key,
                    const struct muster_object *const *objects, size_t count, bool in_full)
{
    const struct muster_object *own = *objects;
    struct words items = {0};

    count = key_is_inherited(key) ? count : 1;
    switch (key->form) {
    case KEY_TRES_LINES:
    case KEY_TRES_BOUNDS:
    case KEY_BUDGETS:
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; objects[i] && j < objects[i]->value_count; j++)
                add_tres(&items, key, &objects[i]->values[j], in_full);
        add_sorted(to, &items);
        break;
    case KEY_SHARES:
        text_printf(to, "%s",
                    !own                                    ? "1"
                    : muster_get(own, "shares_from_parent") ? "parent"
                                                            : text_of(own, "shares", "1"));
        break;
    case KEY_QOS_LIST:
        if (in_full)
            add_single(to, key, own, true);
        else
            add_qos_list(to, objects, count);
        break;
    case KEY_FLAGS:
        ARRAY_EACH (flag, qos_flags)
            if (own && muster_get(own, (*flag)[1]))
                words_add(&items, copy_string((*flag)[0]));
        add_sorted(to, &items);
        break;
    case KEY_PREEMPT_MODE:
        text_printf(to, "%s", own ? text_of(own, key->attribute, "cluster") : "");
        break;
    case KEY_IGNORED:
        text_printf(to, "%s", key->attribute);
        break;
    default:
        for (size_t i = 0; i < count && !add_single(to, key, objects[i], in_full); i++)
            continue;
    }
}
