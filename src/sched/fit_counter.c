#include "sched/fit_counter.h"

#include "base/alloc.h"

static void count_parts(struct fit_counter *counter, const struct node *node, int64_t sign)
{
    for (size_t chunk = 0; chunk < counter->request.needs->n_chunks; chunk++)
        counter->parts[chunk] +=
            sign * parts_on(&counter->request, chunk, node, room_on(&counter->room, node), false);
}

struct fit_counter fit_counter_new(struct fit_request request, const struct room *room)
{
    struct fit_counter counter = {request, room_copy(room),
                                  NEW_ARRAY(int64_t, request.needs->n_chunks)};

    for (size_t chunk = 0; chunk < request.needs->n_chunks; chunk++)
        counter.parts[chunk] = parts_in(&request, chunk, room, INT64_MAX);
    return counter;
}

void fit_counter_free(struct fit_counter *counter)
{
    room_free(&counter->room);
    free(counter->parts);
}

void fit_counter_adjust(struct fit_counter *counter, const Needs *needs, const struct fit *fit,
                        enum holding what, int64_t times)
{
    EACH_PIECE (piece, fit) {
        count_parts(counter, piece->node, -1);
        room_adjust_piece(&counter->room, needs, piece, what, times);
        count_parts(counter, piece->node, 1);
    }
    room_adjust(&counter->room, needs, &(struct fit){0}, what, times); /* the cluster's own */
}

bool fit_counter_may_fit(const struct fit_counter *counter)
{
    for (size_t chunk = 0; chunk < counter->request.needs->n_chunks; chunk++)
        if (counter->parts[chunk] < parts_requested(&counter->request, chunk))
            return false;
    return !cluster_obstacle(&counter->request, &counter->room.cluster);
}

bool fit_counter_fits(struct fit_counter *counter)
{
    return fit_counter_may_fit(counter) &&
           (counter->request.needs->n_chunks == 1 || fit_exists(&counter->request, &counter->room));
}
