/* format1_children.h - child processes that all get our input and our signals, and are waited for
 * together. srun has one child for each node, and on a node the step has one for each task. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Starts out zeroed. */
struct children {
    pid_t *pids;
    int *inputs;
    size_t count;
};

/* Returns true in the child. Exits if there can be none. */
bool children_fork(struct children *children);

/* Starts copying input to all, and from now on signals do not end us. Either we pass them on, or
 * the children get them anyway. */
void children_forward_input(struct children *children, bool passes_signals);

/* Returns the highest exit status, and frees the list. `failed`, which may be NULL, hears of each
 * that is not 0. */
int children_wait(struct children *children, bool kills_on_failure,
                  void (*failed)(size_t child, int exit_status));
