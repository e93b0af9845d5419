/* apply.h - giving the cluster a policy, whole or not at all. */
#pragma once

#include "cli/qmgr/script.h"

enum apply_mode {
    APPLY_AND_TELL,
    APPLY_DRY_RUN,
    APPLY_QUIETLY
};

/* Complains of each step that would be refused, and prints what the others change. Unless it is a
 * dry run, or there are errors, makes the change. Returns an exit status. */
int apply_policy(struct muster *muster, struct policy_file *file, enum apply_mode mode);
