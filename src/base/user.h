/* user.h - users as the cluster names them. */
#pragma once

#include <sys/types.h>

#include "base/units.h"

struct user_name {
    char text[MAX_USER_LENGTH + 1];
};

/* A uid that has no name goes by its number. */
struct user_name user_name(uid_t uid);
