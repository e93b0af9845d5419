#include "cli/accounting/objects.h"

#include "base/alloc.h"
#include "cli/slurm/slurm.h"

static int by_name_in_any_case(const void *a, const void *b)
{
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

struct objects objects_new(struct muster *muster, enum muster_kind kind)
{
    return (struct objects){
        muster, kind,
        TREE(struct kept_object, link,
             kind == MUSTER_ACCOUNT || kind == MUSTER_QOS ? by_name_in_any_case : by_text)};
}

void objects_free(struct objects *objects)
{
    for (struct kept_object *kept; (kept = tree_unravel(&objects->kept)); free(kept)) {
        for (size_t i = 0; i < kept->object.value_count; i++) {
            free((char *)kept->object.values[i].name);
            free((char *)kept->object.values[i].text);
        }
        free((void *)kept->object.values);
        free((char *)kept->name);
    }
}

void keep_object(void *context, const struct muster_object *object)
{
    struct objects *objects = context;

    if (tree_find(&objects->kept, &object->name))
        return;

    struct kept_object *kept = NEW(struct kept_object);
    struct muster_value *values = NEW_ARRAY(struct muster_value, object->value_count);

    for (size_t i = 0; i < object->value_count; i++)
        values[i] =
            (struct muster_value){copy_string(object->values[i].name), object->values[i].type,
                                  copy_string(object->values[i].text), object->values[i].number};
    kept->name = copy_string(object->name);
    kept->object = (struct muster_object){object->kind, kept->name, values, object->value_count};
    tree_insert(&objects->kept, kept);
}

const struct muster_object *object_named(struct objects *objects, const char *name)
{
    if (*name && !objects->has_all && !tree_find(&objects->kept, &name)) {
        enum muster_status status =
            muster_list(objects->muster, objects->kind, name, NULL, keep_object, objects);

        if (status < MUSTER_UNKNOWN_ACCOUNT || status > MUSTER_UNKNOWN_OBJECT)
            require(objects->muster, status);
    }

    const struct kept_object *kept = tree_find(&objects->kept, &name);

    return kept ? &kept->object : NULL;
}

const struct tree *all_objects(struct objects *objects)
{
    if (!objects->has_all)
        require(objects->muster,
                muster_list(objects->muster, objects->kind, NULL, NULL, keep_object, objects));
    objects->has_all = true;
    return &objects->kept;
}

const char *text_in(const struct muster_object *object, const char *name)
{
    return object ? text_of(object, name, "") : "";
}

struct child_account {
    const char *parent, *name;
    const struct muster_object *account;
    struct tree_link link;
};

static int by_parent_and_name(const void *left, const void *right)
{
    const struct child_account *a = left;
    const struct child_account *b = right;

    return same(a->parent, b->parent) ? strcmp(a->name, b->name) : strcmp(a->parent, b->parent);
}

static void walk_children(const struct tree *children, const char *parent, int depth,
                          account_visit *visit, void *context)
{
    for (const struct child_account *child =
             tree_at_least(children, &(struct child_account){parent, ""});
         child && same(child->parent, parent); child = tree_after(children, child)) {
        visit(context, child->account, depth);
        walk_children(children, child->name, depth + 1, visit, context);
    }
}

void walk_accounts(struct objects *accounts, account_visit *visit, void *context)
{
    struct child_account *all = NEW_ARRAY(struct child_account, tree_count(all_objects(accounts)));
    struct tree children = TREE(struct child_account, link, by_parent_and_name);
    struct child_account *next = all;

    EACH_OBJECT (account, accounts) {
        *next = (struct child_account){text_in(&account->object, "parent"), account->name,
                                       &account->object};
        if (!muster_get(&account->object, "user"))
            tree_insert(&children, next++);
    }
    walk_children(&children, "", 0, visit, context);
    free(all);
}
