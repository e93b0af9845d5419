#include "model/exclusion.h"

#include "base/alloc.h"
#include "base/list.h"
#include "model/select.h"

enum {
    MAX_KEPT_BYTES = 4 << 20 /* of lists */
};

struct host_set {
    const char *list; /* its own copy */
    struct tree hosts;
    struct tree_link link;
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

static void forget_all(struct exclusions *exclusions)
{
    for (struct host_set *set; (set = tree_unravel(&exclusions->sets)); free(set)) {
        list_index_free(&set->hosts);
        free((char *)set->list);
    }
    *exclusions = (struct exclusions){TREE(struct host_set, link, by_text)};
}

void exclusions_free(struct exclusions *exclusions)
{
    forget_all(exclusions);
    free(exclusions);
}

void exclusions_turn_to(struct exclusions *exclusions, const JobRecord *job)
{
    if (exclusions->bytes > MAX_KEPT_BYTES)
        forget_all(exclusions);
    for (size_t i = 0; i < job->n_chunks; i++)
        exclusions->of_chunk[i].list = NULL;
}

static const struct host_set *set_of(struct exclusions *exclusions, const char *list)
{
    struct host_set *set = tree_find(&exclusions->sets, &list);

    if (!set) {
        set = NEW(struct host_set);
        *set = (struct host_set){copy_string(list), list_index(list)};
        tree_insert(&exclusions->sets, set);
        exclusions->bytes += sizeof *set + strlen(list);
    }
    return set;
}

bool excludes(struct exclusions *exclusions, size_t chunk, const char *not_hosts, const char *node)
{
    struct last_asked *last = &exclusions->of_chunk[chunk];

    if (last->list != not_hosts)
        *last = (struct last_asked){not_hosts, set_of(exclusions, not_hosts)};
    return list_index_has(&last->set->hosts, node);
}
