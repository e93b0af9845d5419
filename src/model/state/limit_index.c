#include "model/state/limit_index.h"

#include "base/alloc.h"

struct indexed_limit {
    const char *party;
    Limit__Rule rule;
    const char *resource;
    Limit *limit;
    uint64_t place; /* rises along the policy's list */
    struct tree_link link;
};

static int by_party_and_attribute(const void *left, const void *right)
{
    const struct indexed_limit *a = left;
    const struct indexed_limit *b = right;
    int order = strcmp(a->party, b->party);

    if (!order)
        order = COMPARE(a->rule, b->rule);
    return order ? order : strcmp(a->resource, b->resource);
}

static struct indexed_limit probe_for(const Limit *limit)
{
    return (struct indexed_limit){limit->party, limit->rule, limit->amount->name};
}

struct limit_index limit_index_new(const Policy *policy)
{
    struct limit_index index = {TREE(struct indexed_limit, link, by_party_and_attribute)};

    for (size_t i = 0; policy && i < policy->n_limits; i++)
        limit_index_add(&index, policy->limits[i]);
    return index;
}

void limit_index_free(struct limit_index *index)
{
    for (struct indexed_limit *entry; (entry = tree_unravel(&index->entries));)
        free(entry);
}

Limit *limit_index_find(const struct limit_index *index, const Limit *like)
{
    struct indexed_limit probe = probe_for(like);
    const struct indexed_limit *entry = tree_find(&index->entries, &probe);

    return entry ? entry->limit : NULL;
}

static size_t party_number(const Limit *limit)
{
    return strcspn(PARTY_LETTERS, (char[]){*limit->party, '\0'});
}

void limit_index_add(struct limit_index *index, Limit *limit)
{
    struct indexed_limit *entry = NEW(struct indexed_limit);

    *entry = probe_for(limit);
    entry->limit = limit;
    entry->place = index->added++;
    tree_insert(&index->entries, entry);
    index->of_rule[limit->rule]++;
    index->of_party[party_number(limit)]++;
}

void limit_index_remove(struct limit_index *index, const Limit *limit)
{
    struct indexed_limit probe = probe_for(limit);
    struct indexed_limit *entry = tree_find(&index->entries, &probe);

    tree_remove(&index->entries, entry);
    index->of_rule[limit->rule]--;
    index->of_party[party_number(limit)]--;
    free(entry);
}

struct entries {
    const struct indexed_limit **all;
    size_t count;
};

static int by_place(const void *left, const void *right)
{
    return COMPARE((*(const struct indexed_limit *const *)left)->place,
                   (*(const struct indexed_limit *const *)right)->place);
}

/* Adds the party's entries, but for those in whose place `overriding` has its own. */
static void add_entries_of(struct entries *found, const struct limit_index *index,
                           const char *party, const char *overriding)
{
    const struct indexed_limit *entry =
        tree_at_least(&index->entries, &(struct indexed_limit){party, 0, ""});
    size_t first = found->count;

    for (; entry && same(entry->party, party); entry = tree_after(&index->entries, entry))
        if (!overriding ||
            !tree_find(&index->entries,
                       &(struct indexed_limit){overriding, entry->rule, entry->resource}))
            APPEND(found->all, found->count, entry);
    if (found->count > first + 1)
        qsort(found->all + first, found->count - first, sizeof *found->all, by_place);
}

const Limit **limits_for(const struct limit_index *index, const char *party, size_t *count)
{
    char generic[] = "?:" GENERIC;
    struct entries found = {0};
    const Limit **limits = NULL;

    *generic = *party;
    add_entries_of(&found, index, party, NULL);
    add_entries_of(&found, index, generic, party);
    *count = 0;
    for (size_t i = 0; i < found.count; i++)
        APPEND(limits, *count, found.all[i]->limit);
    free(found.all);
    return limits;
}
