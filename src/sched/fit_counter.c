#include "sched/fit_counter.h"

#include "base/alloc.h"
#include "model/resources/needs.h"

static void count_tasks(struct fit_counter *counter, const struct node *node, int64_t times)
{
    if (counter->request.needs->unit != UNIT__NODE_OF_TASKS)
        return;

    struct task_room room = task_room_on(&counter->request, node, room_on(&counter->room, node));

    counter->tasks.tasks += times * room.tasks;
    counter->tasks.ngpus += times * room.ngpus;
}

static void count_room(struct fit_counter *counter, const struct node *node, int64_t sign)
{
    for (size_t chunk = 0; chunk < counter->request.needs->n_chunks; chunk++)
        counter->parts[chunk] +=
            sign * parts_on(&counter->request, chunk, node, room_on(&counter->room, node), false);
    count_tasks(counter, node, sign);
}

struct fit_counter fit_counter_new(struct fit_request request, const struct room *room)
{
    struct fit_counter counter = {request, room_copy(room),
                                  NEW_ARRAY(int64_t, request.needs->n_chunks)};

    for (size_t chunk = 0; chunk < request.needs->n_chunks; chunk++)
        counter.parts[chunk] = parts_in(&request, chunk, room, INT64_MAX);
    if (request.needs->unit == UNIT__NODE_OF_TASKS)
        EACH_STRETCH (alike, &request, 0, room)
            count_tasks(&counter, room->nodes[alike.first], (int64_t)alike.count);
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
        count_room(counter, piece->node, -1);
        room_adjust_piece(&counter->room, needs, piece, what, times);
        count_room(counter, piece->node, 1);
    }
    room_adjust(&counter->room, needs, &(struct fit){0}, what, times); /* the cluster's own */
}

bool fit_counter_may_fit(const struct fit_counter *counter)
{
    for (size_t chunk = 0; chunk < counter->request.needs->n_chunks; chunk++)
        if (counter->parts[chunk] < parts_requested(&counter->request, chunk))
            return false;
    if (counter->request.needs->unit == UNIT__NODE_OF_TASKS &&
        !task_room_suffices(&counter->request, counter->tasks))
        return false;
    return !cluster_obstacle(&counter->request, &counter->room.cluster);
}

bool fit_counter_fits(struct fit_counter *counter)
{
    return fit_counter_may_fit(counter) &&
           (!needs_search(counter->request.needs) || fit_exists(&counter->request, &counter->room));
}
