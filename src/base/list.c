#include "base/list.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/tree.h"

struct member {
    const char *item;
    struct tree_link link;
    char text[];
};

/* Returns false if the set has it already. */
static bool insert(struct tree *set, const char *item)
{
    if (tree_find(set, &item))
        return false;

    struct member *member = allocate(1, sizeof *member + strlen(item) + 1);

    member->item = memcpy(member->text, item, strlen(item));
    tree_insert(set, member);
    return true;
}

/* Adds those of the items that are new to the set to `list`, unless that is NULL. */
static void take_new(struct text *list, struct tree *set, const char *items)
{
    EACH_ITEM (item, items) {
        if (insert(set, item.text) && list) {
            text_separate(list, ",");
            text_add(list, item.text, strlen(item.text));
        }
    }
}

/* The items of the last two lists that are not in the first, each once. */
static char *merge(const char *excluded, const char *first, const char *second)
{
    struct tree set = TREE(struct member, link, by_text);
    struct text list = {0};

    take_new(NULL, &set, excluded);
    take_new(&list, &set, first);
    take_new(&list, &set, second);
    for (struct member *member; (member = tree_unravel(&set));)
        free(member);
    return text_take(&list);
}

static bool has_item(const char *list, const char *item)
{
    size_t length = strlen(item);

    for (const char *found = list; (found = strstr(found, item)); found++)
        if ((found == list || found[-1] == ',') && (!found[length] || found[length] == ','))
            return true;
    return false;
}

/* qmgr prints a list with one item to a line, so that case is spared building a set. */
char *list_with(const char *list, const char *items)
{
    struct list_item only = {.rest = items};
    struct text longer = {0};

    if (!next_item(&only) || *only.rest)
        return merge("", list, items);
    text_add(&longer, list, strlen(list));
    if (!has_item(list, only.text)) {
        text_separate(&longer, ",");
        text_add(&longer, only.text, strlen(only.text));
    }
    return text_take(&longer);
}

char *list_without(const char *list, const char *items)
{
    return merge(items, list, "");
}
