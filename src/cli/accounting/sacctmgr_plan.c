/* sacctmgr_plan.c - the changes that one statement comes to, and making them. */
#include "base/alloc.h"
#include "cli/accounting/sacctmgr.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/submit.h"

/* To make them all or none, the heads try them on a copy of the whole policy. For a few steps that
 * costs more than it is worth, and it is for operators only. */
enum {
    FEW_STEPS = 4
};

struct setting_list *plan(struct manager *manager, enum muster_action action, enum muster_kind kind,
                          const char *name)
{
    size_t count = manager->step_count;

    APPEND(manager->settings, count, (struct setting_list){0});
    APPEND(manager->steps, manager->step_count,
           ((struct muster_step){action, kind, copy_string(name)}));
    return &manager->settings[count - 1];
}

static void warn_once(struct manager *manager, const char *warning)
{
    for (size_t i = 0; i < manager->warnings.count; i++)
        if (same(manager->warnings.all[i], warning))
            return;
    words_add(&manager->warnings, copy_string(warning));
}

static void note_multifactor(void *is_used, const struct muster_object *object)
{
    *(bool *)is_used |= same(text_in(object, "job_order"), "multifactor");
}

static void warn_unless_multifactor(struct manager *manager)
{
    static bool is_asked, is_used;

    if (!is_asked) {
        require(manager->muster, muster_list(manager->muster, MUSTER_SERVER, NULL, NULL,
                                             note_multifactor, &is_used));
        require(manager->muster,
                muster_list(manager->muster, MUSTER_QUEUE, NULL, NULL, note_multifactor, &is_used));
    }
    is_asked = true;
    if (!is_used)
        warn_once(manager, "Fairshare and Priority order no job until qmgr -c 'set server "
                           "job_order = multifactor'");
}

size_t read_limits(struct manager *manager, struct setting_list *to, struct assignments *given,
                   unsigned owner, const struct muster_object *now)
{
    size_t before = to->count;
    struct error error;

    for (struct assignment *word = given->all; word && word < given->all + given->count; word++) {
        const struct limit_key *key = find_limit_key(word->key, owner);

        if (!key)
            continue;
        word->is_used = true;
        require_valid(read_limit_key(to, key, word->sign, word->value, now, &error), word->key,
                      &error);
        if ((key->form == KEY_SHARES || same(key->names, "Priority")) &&
            strtoll(word->value, NULL, 10) > 1)
            warn_unless_multifactor(manager);
    }
    for (size_t i = 0; i < to->warnings.count; i++)
        warn_once(manager, to->warnings.all[i]);
    return to->count - before;
}

static bool is_confirmed(const struct manager *manager)
{
    char answer[16] = "";

    if (given(manager->options, "immediate"))
        return true;
    fputs("Would you like to commit changes?\n(N/y): ", stdout);
    if (fflush(stdout) == 0 && fgets(answer, sizeof answer, stdin) && strchr("yY", *answer))
        return true;
    puts(" Changes Discarded");
    return false;
}

static enum muster_status take_step(struct muster *muster, const struct muster_step *step)
{
    if (step->action == MUSTER_DELETE)
        return muster_delete(muster, step->kind, step->name);

    enum muster_status status =
        step->action == MUSTER_CREATE
            ? muster_create(muster, step->kind, step->name, step->settings, step->count)
            : MUSTER_EXISTS;

    if (status != MUSTER_EXISTS)
        return status;
    return muster_set(muster, step->kind, step->name, step->settings, step->count);
}

int commit(struct manager *manager)
{
    struct muster *muster = manager->muster;
    int status = 0;

    for (size_t i = 0; i < manager->warnings.count; i++)
        complain("warning: %s", manager->warnings.all[i]);
    if (!given(manager->options, "quiet"))
        fputs(text_string(&manager->summary), stdout);
    if (manager->step_count == 0 || !is_confirmed(manager))
        return 0;
    for (size_t i = 0; i < manager->step_count; i++) {
        manager->steps[i].settings = manager->settings[i].all;
        manager->steps[i].count = manager->settings[i].count;
    }
    if (manager->step_count > FEW_STEPS && is_operator(muster))
        return report(muster, muster_apply(muster, manager->steps, manager->step_count));
    for (size_t i = 0; i < manager->step_count && !status; i++) {
        status = report(muster, take_step(muster, &manager->steps[i]));
        for (size_t done = 0; status && done < i; done++)
            complain("the change to %s came before that, and has been made",
                     manager->steps[done].name);
    }
    return status;
}

void plan_free(struct manager *manager)
{
    for (size_t i = 0; i < manager->step_count; i++) {
        free((char *)manager->steps[i].name);
        setting_list_free(&manager->settings[i]);
    }
    free(manager->steps);
    free(manager->settings);
    text_free(&manager->summary);
    words_free(&manager->warnings);
    objects_free(&manager->accounts);
    objects_free(&manager->associations);
    objects_free(&manager->users);
    objects_free(&manager->qos);
}
