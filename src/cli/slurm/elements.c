#include "cli/slurm/elements.h"

#include "base/alloc.h"

struct elements {
    struct row_source source; /* first, so that advance() can find the rest */
    struct muster_job *array; /* a copy */
    struct muster_job element;
    size_t ranges_done;
    bool descends;
};

static const struct muster_range *current_range(const struct elements *elements)
{
    const struct muster_array *array = elements->array->array;

    return &array->pending[elements->descends
                               ? array->pending_range_count - 1 - elements->ranges_done
                               : elements->ranges_done];
}

static void enter_range(struct elements *elements)
{
    const struct muster_range *range = current_range(elements);

    elements->element.index = elements->descends ? range->last : range->first;
}

static void elements_free(struct elements *elements)
{
    muster_free_job(elements->array);
    free(elements);
}

static bool advance(struct row_source *source)
{
    struct elements *elements = (struct elements *)source;
    const struct muster_range *range = current_range(elements);
    int64_t next = elements->element.index + (elements->descends ? -range->step : range->step);

    if (next >= range->first && next <= range->last) {
        elements->element.index = next;
    } else if (++elements->ranges_done < elements->array->array->pending_range_count) {
        enter_range(elements);
    } else {
        elements_free(elements);
        return false;
    }
    return true;
}

static struct elements *elements_of(const struct muster_job *array, bool descends)
{
    struct elements *elements = NEW(struct elements);

    elements->source = (struct row_source){&elements->element, advance};
    elements->array = must(muster_copy_job(array));
    elements->element = *elements->array;
    elements->element.array = NULL;
    elements->element.started_ms = 0;
    elements->descends = descends;
    enter_range(elements);
    return elements;
}

void list_pending_elements(struct listing *listing, const struct muster_job *array)
{
    struct elements *rising = elements_of(array, false);
    struct elements *falling = elements_of(array, true);
    bool descends = listing_puts_first(listing, &falling->element, &rising->element);

    listing_add_source(listing, descends ? &falling->source : &rising->source);
    elements_free(descends ? rising : falling);
}
