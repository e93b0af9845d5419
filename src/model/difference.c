/* difference.c - what a file of settings would change. */
#include "base/alloc.h"
#include "model/catalog.h"
#include "model/trial.h"
#include "wire/object.h"

/* "queue long: Priority = 10", or "queue long" for the object itself. */
struct line {
    const char *text;
    struct tree_link link;
};

struct lines {
    struct line **in_order;
    size_t count;
    struct tree by_text;
};

/* Takes over the text. Returns false if it is there already. */
static bool add_line(struct lines *lines, char *text)
{
    struct line *line = NEW(struct line);

    line->text = text;
    if (tree_find(&lines->by_text, line)) {
        free(text);
        free(line);
        return false;
    }
    tree_insert(&lines->by_text, line);
    APPEND(lines->in_order, lines->count, line);
    return true;
}

static struct lines no_lines(void)
{
    return (struct lines){.by_text = TREE(struct line, link, by_text)};
}

static void lines_free(struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        free((char *)lines->in_order[i]->text);
        free(lines->in_order[i]);
    }
    free(lines->in_order);
}

static struct lines describe(const struct state *state, const Caller *caller, const Configure *step,
                             const char *label)
{
    const struct catalog *catalog = catalog_of(step->kind);
    const struct named *named =
        catalog ? tree_find(catalog_tree(state, catalog), &step->name) : NULL;
    struct lines lines = no_lines();

    if (catalog && !named)
        return lines;

    Object *object = WIRE_NEW(object);

    add_line(&lines, copy_string(label));
    attributes_show(catalog ? catalog->table : &server_table,
                    &(struct subject){state, caller, named ? named->record : state->server},
                    ALL_VALUES, object);
    for (size_t i = 0; i < object->n_values; i++) {
        const Value *value = object->values[i];

        for (size_t j = 0; value->setting && j < (value->n_items ? value->n_items : 1); j++)
            add_line(&lines,
                     format_string("%s: %s %s %s", label, value->name, value->n_items ? "+=" : "=",
                                   value->n_items ? value->items[j] : value->text));
    }
    wire_free(object);
    return lines;
}

static void report_missing(Reply *reply, const char *how, const struct lines *these,
                           const struct lines *from)
{
    for (size_t i = 0; i < these->count; i++)
        if (!tree_find(&from->by_text, these->in_order[i]))
            object_add_text(reply_add_object(reply, KIND__DIFFERENCE, how), "text",
                            these->in_order[i]->text);
}

static void report_differences(const struct state *state, const struct state *trial,
                               const Caller *caller, const Reconfigure *request, Reply *reply)
{
    struct lines seen = no_lines();

    for (size_t i = 0; i < request->n_steps; i++) {
        const Configure *step = request->steps[i];
        const struct catalog *catalog = catalog_of(step->kind);
        char *label = catalog ? format_string("%s %s", catalog->table->noun, step->name)
                              : copy_string("server");

        if (!add_line(&seen, label))
            continue;

        struct lines before = describe(state, caller, step, label);
        struct lines after = describe(trial, caller, step, label);

        report_missing(reply, "removed", &before, &after);
        report_missing(reply, "added", &after, &before);
        lines_free(&before);
        lines_free(&after);
    }
    lines_free(&seen);
}

struct outcome report_trial(const struct state *state, const Caller *caller,
                            const Reconfigure *request, Reply *reply)
{
    struct outcome outcome = check_trial(state, caller, request);

    if (refused(&outcome))
        return outcome;

    struct state *trial = trial_state(state);

    for (size_t i = 0; i < request->n_steps; i++) {
        outcome = configure_step(trial, caller, request->steps[i]);
        if (*outcome.reason.text) {
            Object *object =
                reply_add_object(reply, KIND__DIFFERENCE, refused(&outcome) ? "error" : "warning");

            object_add_text(object, "text", outcome.reason.text);
            object_add_number(object, "step", TYPE__INTEGER, (int64_t)i);
        }
    }
    report_differences(state, trial, caller, request, reply);
    state_free(trial);
    return done();
}
