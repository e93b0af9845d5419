/* user.h - users as the cluster names them. */
#pragma once

#include <sys/types.h>

#include "base/units.h"

struct account_name {
    char text[MAX_ACCOUNT_LENGTH + 1];
};

/* A uid that has no name goes by its number. */
struct account_name user_name(uid_t uid);
