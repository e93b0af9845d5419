/* qmgr_show.h - qmgr's list, for people, and its print, which qmgr can read back. */
#pragma once

#include "cli/qmgr/directive.h"

/* For a LIST or PRINT. With no name, shows all objects of the kind. */
enum muster_status directive_show(struct muster *muster, const struct directive *directive,
                                  const char *name);
