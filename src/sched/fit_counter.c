#include "sched/fit_counter.h"

#include "base/alloc.h"

static void count_parts(struct gauge *gauge, const struct node *node, int64_t sign)
{
    for (size_t chunk = 0; chunk < gauge->ask.job->n_chunks; chunk++)
        gauge->parts[chunk] +=
            sign * parts_on(&gauge->ask, chunk, node, room_on(&gauge->room, node), false);
}

struct gauge gauge_new(struct ask ask, const struct room *room)
{
    struct gauge gauge = {ask, room_copy(room), NEW_ARRAY(int64_t, ask.job->n_chunks)};

    for (size_t chunk = 0; chunk < ask.job->n_chunks; chunk++)
        gauge.parts[chunk] = parts_in(&ask, chunk, room, INT64_MAX);
    return gauge;
}

void gauge_free(struct gauge *gauge)
{
    room_free(&gauge->room);
    free(gauge->parts);
}

void gauge_adjust(struct gauge *gauge, const JobRecord *job, const struct fit *fit,
                  enum holding what, int64_t times)
{
    EACH_PIECE (piece, fit) {
        count_parts(gauge, piece->node, -1);
        room_adjust_piece(&gauge->room, job, piece, what, times);
        count_parts(gauge, piece->node, 1);
    }
    room_adjust(&gauge->room, job, &(struct fit){0}, what, times); /* the cluster's own */
}

bool gauge_may_fit(const struct gauge *gauge)
{
    for (size_t chunk = 0; chunk < gauge->ask.job->n_chunks; chunk++)
        if (gauge->parts[chunk] < ask_parts(&gauge->ask, chunk))
            return false;
    return !cluster_obstacle(&gauge->ask, &gauge->room.cluster);
}

bool gauge_fits(struct gauge *gauge)
{
    return gauge_may_fit(gauge) &&
           (gauge->ask.job->n_chunks == 1 || fit_exists(&gauge->ask, &gauge->room));
}
