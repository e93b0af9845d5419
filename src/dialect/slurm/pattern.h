/* pattern.h - the names of output files, with their %j, %x and the rest. */
#pragma once

#include <stdbool.h>

/* What a letter after '%' stands for. */
struct placeholder {
    char letter;
    enum {
        AS_TEXT,
        AS_NUMBER,  /* text that a width pads with zeros */
        AS_PATTERN, /* one of Output_Path's own, which is given the width */
    } kind;
    const char *text;
};

/* `placeholders` ends with a zeroed one. If the result `is_pattern` for Output_Path, all that is
 * not AS_PATTERN is protected from it. The caller frees it. */
char *fill_pattern(const char *directory, const char *pattern,
                   const struct placeholder *placeholders, bool is_pattern);
