/* directive.h - one qmgr directive: VERB KIND [NAME,...] [ATTRIBUTE OP VALUE,...]. */
#pragma once

#include "base/words.h"
#include "muster.h"

enum verb {
    CREATE,
    DELETE,
    SET,
    UNSET,
    LIST,
    PRINT,
    QUIT
};

struct directive {
    enum verb verb;
    enum muster_kind kind;
    struct words names;              /* none for the server, or for all objects of the kind */
    struct muster_setting *settings; /* for LIST and PRINT, the attributes to show */
    size_t setting_count;
    struct words strings; /* that the settings point at */
};

/* `text` is not blank, and is cut to pieces. Free the directive whether or not this succeeds. */
bool directive_parse(struct directive *directive, char *text, struct error *error);
void directive_free(struct directive *directive);
