#include "model/state/index_range.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/tree.h"
#include "base/units.h"

static Range *new_range(int64_t first, int64_t last, int64_t step)
{
    Range *range = WIRE_NEW(range);

    range->first = first;
    range->last = last - (last - first) % step;
    range->step = step;
    return range;
}

static int64_t size_of(const Range *range)
{
    return (range->last - range->first) / range->step + 1;
}

static bool add_range(Array *array, char *text, struct error *error)
{
    char *bounds = strsep(&text, ":");
    const char *first_text = trim(strsep(&bounds, "-"));
    int64_t first, last, step = 1;

    if (array->n_indices == MAX_RANGES)
        return fail(error, "there are more than %d ranges", MAX_RANGES);
    if (!parse_integer(first_text, 0, MAX_INDEX, &first, error) ||
        !parse_integer(bounds ? trim(bounds) : first_text, first, MAX_INDEX, &last, error) ||
        (text && !parse_integer(trim(text), 1, MAX_INDEX, &step, error)))
        return fail(error, "%s; write FIRST-LAST[:STEP], or several joined by commas", error->text);
    APPEND(array->indices, array->n_indices, new_range(first, last, step));
    return true;
}

static int by_first(const void *a, const void *b)
{
    return COMPARE((*(Range *const *)a)->first, (*(Range *const *)b)->first);
}

Array *ranges_parse(const char *text, struct error *error)
{
    Array *array = WIRE_NEW(array);
    bool ok = true;

    EACH_ITEM (item, text)
        ok = ok && add_range(array, item.text, error);
    if (array->n_indices)
        qsort(array->indices, array->n_indices, sizeof *array->indices, by_first);
    else if (ok)
        ok = fail(error, "it names no index");
    for (size_t i = 1; ok && i < array->n_indices; i++)
        if (array->indices[i]->first <= array->indices[i - 1]->last)
            ok = fail(error, "two ranges overlap at %" PRId64 "; keep them apart",
                      array->indices[i]->first);
    if (ok)
        return array;
    wire_free(array);
    return NULL;
}

void ranges_print(struct text *to, struct ranges ranges)
{
    for (size_t i = 0; i < ranges.count; i++) {
        const Range *range = ranges.all[i];

        text_printf(to, "%s%" PRId64, i ? "," : "", range->first);
        if (range->last > range->first)
            text_printf(to, "-%" PRId64, range->last);
        if (range->last > range->first && range->step > 1)
            text_printf(to, ":%" PRId64, range->step);
    }
}

int64_t ranges_count(struct ranges ranges)
{
    int64_t count = 0;

    for (size_t i = 0; i < ranges.count; i++)
        count += size_of(ranges.all[i]);
    return count;
}

int64_t ranges_position(struct ranges ranges, int64_t index)
{
    size_t i = ranges_reaching(ranges, index);

    return ranges_count((struct ranges){ranges.all, i}) +
           (index - ranges.all[i]->first) / ranges.all[i]->step;
}

int64_t ranges_at(struct ranges ranges, int64_t position)
{
    size_t i = 0;

    for (; position >= size_of(ranges.all[i]); i++)
        position -= size_of(ranges.all[i]);
    return ranges.all[i]->first + position * ranges.all[i]->step;
}

static int64_t first_from(const Range *range, int64_t least)
{
    return range->first +
           (MAX(least - range->first, 0) + range->step - 1) / range->step * range->step;
}

/* The number of the first range that reaches `least`. */
size_t ranges_reaching(struct ranges ranges, int64_t least)
{
    size_t low = 0;

    for (size_t high = ranges.count; low < high;) {
        size_t middle = (low + high) / 2;

        if (ranges.all[middle]->last < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t ranges_from(struct ranges ranges, int64_t least)
{
    size_t i = ranges_reaching(ranges, least);

    return i < ranges.count ? first_from(ranges.all[i], least) : -1;
}

bool ranges_have(struct ranges ranges, int64_t index)
{
    return ranges_from(ranges, index) == index;
}

/* Puts `count` ranges in the place of those from `from` up to `to`, which have been freed. */
static void splice_pending(Array *array, size_t from, size_t to, Range *const *ranges, size_t count)
{
    size_t following = array->n_pending - to;

    if (from + count > to)
        APPEND(array->pending, array->n_pending, NULL);
    memmove(array->pending + from + count, array->pending + to, following * sizeof *ranges);
    memcpy(array->pending + from, ranges, count * sizeof *ranges);
    array->n_pending = from + count + following;
}

int64_t take_pending(Array *array, int64_t first, int64_t last)
{
    size_t from = ranges_reaching(RANGES(array, pending), first);
    size_t to = from;
    Range *ends[2]; /* what is left of the first range, and of the last */
    size_t end_count = 0;
    int64_t taken = 0;

    for (; to < array->n_pending && array->pending[to]->first <= last; to++) {
        Range *range = array->pending[to];

        if (range->first < first)
            ends[end_count++] = new_range(range->first, first - 1, range->step);
        if (range->last > last)
            ends[end_count++] = new_range(first_from(range, last + 1), range->last, range->step);
        taken += size_of(range);
        wire_free(range);
    }
    if (to > from)
        splice_pending(array, from, to, ends, end_count);
    return taken - ranges_count((struct ranges){ends, end_count});
}
