#include "model/placement/exclusion.h"

#include "base/alloc.h"
#include "model/resources/chunks.h"

enum {
    MAX_KEPT_BYTES = 4 << 20 /* of sets */
};

struct host_set {
    const char *list; /* its own copy */
    struct tree_link link;
    bool has[]; /* by a node's index in the roster */
};

struct exclusions {
    struct tree sets; /* by list */
    size_t bytes;
    struct last_asked {
        const char *list; /* the chunk's own */
        const struct host_set *set;
    } of_chunk[MAX_CHUNKS];
};

struct exclusions *exclusions_new(void)
{
    struct exclusions *exclusions = NEW(struct exclusions);

    exclusions->sets = TREE(struct host_set, link, by_text);
    return exclusions;
}

void exclusions_forget(struct exclusions *exclusions)
{
    if (!exclusions->bytes)
        return;
    for (struct host_set *set; (set = tree_unravel(&exclusions->sets)); free(set))
        free((char *)set->list);
    *exclusions = (struct exclusions){TREE(struct host_set, link, by_text)};
}

void exclusions_free(struct exclusions *exclusions)
{
    exclusions_forget(exclusions);
    free(exclusions);
}

void exclusions_turn_to(struct exclusions *exclusions, const Needs *needs)
{
    if (exclusions->bytes > MAX_KEPT_BYTES)
        exclusions_forget(exclusions);
    for (size_t i = 0; i < needs->n_chunks; i++)
        exclusions->of_chunk[i].list = NULL;
}

static const struct host_set *set_of(const struct state *state, const char *list)
{
    struct exclusions *exclusions = state->exclusions;
    struct host_set *set = tree_find(&exclusions->sets, &list);
    size_t bytes = sizeof *set + tree_count(&state->nodes) * sizeof *set->has;

    if (set)
        return set;
    set = allocate(1, bytes);
    set->list = copy_string(list);
    EACH_ITEM (host, list) {
        const struct node *node = state_node(state, host.text);

        if (node)
            set->has[node->index] = true;
    }
    tree_insert(&exclusions->sets, set);
    exclusions->bytes += bytes + strlen(list);
    return set;
}

bool excludes(const struct state *state, size_t chunk, const char *not_hosts,
              const struct node *node)
{
    struct last_asked *last = &state->exclusions->of_chunk[chunk];

    if (!*node->name) /* it has yet to be leased, and has no place in the roster */
        return false;
    if (last->list != not_hosts)
        *last = (struct last_asked){not_hosts, set_of(state, not_hosts)};
    return last->set->has[node->index];
}
