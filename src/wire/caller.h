/* caller.h - a user who is not the one at the keyboard, as this host's name service knows them. */

#pragma once

#include "wire/commands.pb-c.h"

/* An owned record. `user` is a name or a uid. A name that is not known gets the uid of nobody, and
 * a group of that name. */
Caller *caller_named(const char *user, const char *host);
