#include "cli/muster/apply.h"

#include <stdio.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/muster/command.h"

struct differences {
    struct policy_file *file;
    struct text changes;
};

static void note(void *context, const struct muster_object *object)
{
    struct differences *trial = context;
    const struct muster_value *step = muster_get(object, "step");
    const char *text = muster_get(object, "text")->text;
    bool is_error = same(object->name, "error");

    trial->file->errors += is_error;
    if (!step)
        text_printf(&trial->changes, "%c %s\n", same(object->name, "added") ? '+' : '-', text);
    else if (trial->file->lines)
        policy_file_complain(trial->file, trial->file->lines[step->number],
                             is_error ? "" : "warning: ", text);
    else
        complain("%s%s", is_error ? "" : "warning: ", text);
}

int apply_policy(struct muster *muster, struct policy_file *file, enum apply_mode mode)
{
    struct differences trial = {file};

    require(muster, muster_try(muster, file->steps, file->count, note, &trial));
    if (file->errors) {
        complain("%zu error%s, so nothing has been changed", file->errors,
                 plural((int64_t)file->errors));
    } else {
        if (mode != APPLY_DRY_RUN)
            require(muster, muster_apply(muster, file->steps, file->count));
        if (mode != APPLY_QUIETLY)
            fputs(trial.changes.size ? trial.changes.data : "The policy is like that already.\n",
                  stdout);
        if (mode == APPLY_DRY_RUN && trial.changes.size)
            puts("That is what would change. Nothing has been changed.");
    }
    text_free(&trial.changes);
    return file->errors > 0;
}

static int run(int argc, char **argv)
{
    const char *directory = NULL;
    bool dry_run = false;
    const struct flag flags[] = {
        {"dry-run", FLAG_SWITCH, &dry_run}, {"dir", FLAG_TEXT, &directory}, {0}};
    struct policy_file file =
        policy_file_read(*read_flags(&apply_file_command, argc, argv, flags, 1, 1));
    struct muster *muster = connect_to(directory);
    int status = apply_policy(muster, &file, dry_run ? APPLY_DRY_RUN : APPLY_AND_TELL);

    policy_file_free(&file);
    muster_close(muster);
    return status;
}

const struct subcommand apply_file_command = {
    "apply",
    "set a whole file of qmgr commands, or none of it",
    "usage: muster apply FILE [--dry-run] [--dir D]\n"
    "\n"
    "Names the line of every error in FILE, and changes nothing if there is one. Else it makes "
    "all\n"
    "the changes in one step, and prints them. Creating what exists only sets its attributes, so "
    "a\n"
    "file can be edited and applied again; what it does not mention stays. FILE may be -.\n"
    "\n"
    "  --dry-run  only print what would change\n"
    "\nexample: muster apply site.qmgr --dry-run\n",
    run,
};
