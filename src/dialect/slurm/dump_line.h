/* dump_line.h - a line of what `sacctmgr dump` writes, like User - 'alice':Fairshare=2. */

#pragma once

#include "base/error.h"
#include "base/words.h"

/* The first two point into the line. */
struct dump_line {
    const char *kind; /* Cluster, Parent, Account, User or QOS, in any letter case; "" if the line
                         is blank */
    const char *name; /* in small letters, but for a user's */
    struct words assignments; /* each KEY=VALUE, with its quotes; the caller frees them */
};

/* Cuts the text to pieces. */
bool read_dump_line(char *text, struct dump_line *line, struct error *error);
