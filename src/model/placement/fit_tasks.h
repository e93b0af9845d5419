/* fit_tasks.h - placing a job whose unit is NODE_OF_TASKS.
 *
 * It gets the nodes that it names, and then as few others as will hold it. Each has at least one
 * task, and the first are filled. */
#pragma once

#include "model/placement/node_match.h"

/* What some nodes could take. GPUs count only if the job asks for a total of them. */
struct task_room {
    int64_t tasks, ngpus;
};

struct task_room task_room_on(const struct fit_request *request, const struct node *node,
                              const int64_t *slots);

/* Whether nodes that have so much in all might be enough. */
bool task_room_suffices(const struct fit_request *request, struct task_room room);

/* `fit` is empty. */
bool fit_tasks(struct fit *fit, const struct fit_request *request, const struct room *room);

/* Whether the fit gives the job what it asks for, whatever room there is. */
bool fit_has_all_tasks(const struct fit_request *request, const struct fit *fit);
