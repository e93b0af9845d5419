/* dry_run.c - what a file of settings would change. */
#include "base/alloc.h"
#include "model/cluster/catalog.h"
#include "model/policy/tables.h"
#include "model/verbs/pitfalls.h"
#include "model/verbs/trial.h"
#include "wire/object.h"

enum {
    MAX_REPORTED = 2 * MAX_STEPS /* all go in one reply, which is packed in one turn of the loop */
};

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
    *lines = no_lines();
}

static struct lines describe(const struct state *state, const Caller *caller, const Configure *step)
{
    const struct catalog *catalog = catalog_of(step->kind);
    const struct named *named =
        catalog ? tree_find(catalog_tree(state, catalog), &step->name) : NULL;
    struct lines lines = no_lines();

    if (catalog && !named)
        return lines;

    Object *object = WIRE_NEW(object);
    char *label = label_of(step);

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
    free(label);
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

struct dry_run {
    struct trial trial;
    struct outcome permission;
    const char *too_new;
    int64_t now_ms;
    struct lines seen; /* the objects that have been compared */
    size_t compared;   /* directives */
    struct lines before, after;
    enum {
        CHOOSE,
        DESCRIBE,
        COMPARE_THEM
    } next; /* for one object, which may have thousands of lines */
};

struct dry_run *dry_run_new(const struct state *state, const Caller *caller,
                            const Reconfigure *request, const char *too_new, int64_t now_ms)
{
    struct dry_run *run = NEW(struct dry_run);

    run->permission = trial_begin(&run->trial, state, caller, request);
    run->too_new = too_new;
    run->now_ms = now_ms;
    run->seen = run->before = run->after = no_lines();
    return run;
}

static void report_complaint(const struct dry_run *run, const struct outcome *outcome, size_t step,
                             Reply *reply)
{
    Object *object =
        reply_add_object(reply, KIND__DIFFERENCE, refused(outcome) ? "error" : "warning");

    wire_printf(&object_add_text(object, "text", "")->text, "%s%s", outcome->reason.text,
                outcome->is_too_new ? run->too_new : "");
    object_add_number(object, "step", TYPE__INTEGER, (int64_t)step);
}

static void compare_next(struct dry_run *run, Reply *reply)
{
    const struct trial *trial = &run->trial;
    const Configure *step = trial->request->steps[run->compared];

    if (run->next == COMPARE_THEM) {
        /* The trial's copy of the state has no history. */
        struct outcome loss =
            step->kind == KIND__SERVER
                ? warn_of_lost_history(trial->original, trial->copy->server, run->now_ms)
                : done();

        if (*loss.reason.text)
            report_complaint(run, &loss, run->compared, reply);
        report_missing(reply, "removed", &run->before, &run->after);
        report_missing(reply, "added", &run->after, &run->before);
        lines_free(&run->before);
        lines_free(&run->after);
        run->next = CHOOSE;
        run->compared++;
    } else if (run->next == DESCRIBE) {
        run->after = describe(trial->copy, trial->caller, step);
        run->next = COMPARE_THEM;
    } else if (add_line(&run->seen, label_of(step))) {
        run->before = describe(trial->original, trial->caller, step);
        run->next = DESCRIBE;
    } else {
        run->compared++;
    }
}

bool dry_run_step(struct dry_run *run, Reply *reply, struct outcome *outcome)
{
    struct outcome tried;

    *outcome = run->permission;
    if (refused(outcome))
        return false;
    if (trial_step(&run->trial, &tried)) {
        if (*tried.reason.text)
            report_complaint(run, &tried, run->trial.tried - 1, reply);
        return true;
    }
    if (run->compared == run->trial.request->n_steps)
        return false;
    if (reply->n_objects > MAX_REPORTED) {
        struct outcome cut = done_but(
            "the changes from here on are not listed, since there are over %d", MAX_REPORTED);

        report_complaint(run, &cut, run->compared, reply);
        return false;
    }
    compare_next(run, reply);
    return true;
}

void dry_run_free(struct dry_run *run)
{
    trial_end(&run->trial);
    lines_free(&run->seen);
    lines_free(&run->before);
    lines_free(&run->after);
    free(run);
}
