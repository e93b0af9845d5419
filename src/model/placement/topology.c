#include "model/placement/topology.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

/* How many bytes of whole names the two paths begin with alike, and in *depth how many names. */
static size_t shared_length(const char *a, const char *b, int *depth)
{
    size_t length = 0;

    *depth = 0;
    for (size_t i = 0; i == 0 || (a[i - 1] && a[i - 1] == b[i - 1]); i++) {
        if (i > 0 && strchr("/", a[i]) && strchr("/", b[i])) {
            length = i;
            ++*depth;
        }
    }
    return length;
}

static void add_switches(struct topology *topology, int depth)
{
    for (size_t first = 0, end; first < topology->leaf_count; first = end) {
        int shared;

        for (end = first + 1; end < topology->leaf_count; end++) {
            shared_length(topology->paths[first], topology->paths[end], &shared);
            if (shared < depth)
                break;
        }
        if (end - first > 1 || depth > MAX_SWITCH_LEVELS)
            APPEND(topology->switches, topology->switch_count,
                   ((struct network_switch){first, end - first, depth}));
    }
}

static int by_path(const void *left, const void *right)
{
    return strcmp((*(struct node *const *)left)->record->switch_path,
                  (*(struct node *const *)right)->record->switch_path);
}

struct topology topology_new(const struct state *state)
{
    size_t count = tree_count(&state->nodes), with_paths = 0;
    struct topology topology = {0};

    for (size_t i = 0; i < count; i++)
        with_paths += *state->roster[i]->record->switch_path != '\0';
    if (with_paths == 0)
        return topology;

    struct node **nodes =
        memcpy(NEW_ARRAY(struct node *, count), state->roster, count * sizeof(struct node *));

    qsort(nodes, count, sizeof *nodes, by_path);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || by_path(&nodes[i - 1], &nodes[i]) != 0)
            APPEND(topology.paths, topology.leaf_count, copy_string(nodes[i]->record->switch_path));
        nodes[i]->leaf = topology.leaf_count - 1;
    }
    for (int depth = MAX_SWITCH_LEVELS + 1; depth >= 0; depth--)
        add_switches(&topology, depth);
    free(nodes);
    return topology;
}

void topology_free(struct topology *topology)
{
    for (size_t i = 0; i < topology->leaf_count; i++)
        free(topology->paths[i]);
    free(topology->paths);
    free(topology->switches);
}

size_t count_leaves(const struct topology *topology, const struct fit *fit)
{
    if (topology->leaf_count == 0)
        return 0;

    bool *is_used = NEW_ARRAY(bool, topology->leaf_count);
    size_t count = 0;

    EACH_PIECE (piece, fit) {
        count += !is_used[piece->node->leaf];
        is_used[piece->node->leaf] = true;
    }
    free(is_used);
    return count;
}

char *switch_above(const struct fit *fit)
{
    char *path = copy_string(fit->pieces[0].node->record->switch_path);
    int unused;

    EACH_PIECE (piece, fit)
        path[shared_length(path, piece->node->record->switch_path, &unused)] = '\0';
    return path;
}
