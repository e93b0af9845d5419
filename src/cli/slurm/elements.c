#include "cli/slurm/elements.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/command/command.h"

struct span {
    int64_t first, last, step;
};

struct elements {
    struct row_source source; /* first, so that advance() can find the rest */
    struct muster_object element;
    struct muster_value *values; /* the last is its index */
    struct words strings;
    char name[32];
    long long number; /* of the array */
    struct shown index_text;
    struct span *spans;
    size_t span_count, span;
    int64_t index;
    bool descends;
};

static const char *keep(struct elements *elements, const char *string)
{
    words_add(&elements->strings, copy_string(string));
    return elements->strings.all[elements->strings.count - 1];
}

/* From "1-9:2,20". */
static void read_spans(struct elements *elements, const char *indices)
{
    EACH_ITEM (item, indices) {
        char *rest;
        struct span span = {strtoll(item.text, &rest, 10)};

        span.last = *rest == '-' ? strtoll(rest + 1, &rest, 10) : span.first;
        span.step = *rest == ':' ? strtoll(rest + 1, NULL, 10) : 1;
        APPEND(elements->spans, elements->span_count, span);
    }
}

static void move_to(struct elements *elements, int64_t index)
{
    elements->index = index;
    elements->index_text = show_integer(index);
    elements->values[elements->element.value_count - 1] =
        (struct muster_value){"array_index", MUSTER_INTEGER, elements->index_text.text, index};
    snprintf(elements->name, sizeof elements->name, "%lld[%" PRId64 "]", elements->number, index);
}

static const struct span *current_span(const struct elements *elements)
{
    return &elements->spans[elements->descends ? elements->span_count - 1 - elements->span
                                               : elements->span];
}

static void enter_span(struct elements *elements)
{
    move_to(elements,
            elements->descends ? current_span(elements)->last : current_span(elements)->first);
}

static void elements_free(struct elements *elements)
{
    words_free(&elements->strings);
    free(elements->values);
    free(elements->spans);
    free(elements);
}

static bool advance(struct row_source *source)
{
    struct elements *elements = (struct elements *)source;
    const struct span *span = current_span(elements);
    int64_t next = elements->index + (elements->descends ? -span->step : span->step);

    if (next >= span->first && next <= span->last) {
        move_to(elements, next);
    } else if (++elements->span < elements->span_count) {
        enter_span(elements);
    } else {
        elements_free(elements);
        return false;
    }
    return true;
}

static bool is_of_array_alone(const char *attribute)
{
    return starts_with(attribute, "array") || list_has("max_run_subjobs,stime", attribute);
}

static struct elements *elements_of(const struct muster_object *array, bool descends)
{
    struct elements *elements = NEW(struct elements);
    size_t count = 0;

    elements->values = NEW_ARRAY(struct muster_value, array->value_count + 1);
    for (const struct muster_value *value = array->values;
         value < array->values + array->value_count; value++)
        if (!is_of_array_alone(value->name))
            elements->values[count++] =
                (struct muster_value){keep(elements, value->name), value->type,
                                      keep(elements, value->text), value->number};
    elements->element =
        (struct muster_object){MUSTER_JOB, elements->name, elements->values, count + 1};
    elements->source = (struct row_source){&elements->element, advance};
    elements->number = strtoll(array->name, NULL, 10);
    elements->descends = descends;
    read_spans(elements, text_of(array, "array_indices_remaining", ""));
    enter_span(elements);
    return elements;
}

void list_pending_elements(struct listing *listing, const struct muster_object *array)
{
    struct elements *rising = elements_of(array, false);
    struct elements *falling = elements_of(array, true);
    bool descends = listing_puts_first(listing, &falling->element, &rising->element);

    listing_add_source(listing, descends ? &falling->source : &rising->source);
    elements_free(descends ? rising : falling);
}
