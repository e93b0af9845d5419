/* hostlist.h - many names in a few characters: "login,n[001-200,250],r[1-2]n[1-4]". */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
    MAX_HOSTS = 100000
};

/* Adds the names to `names`, each ended by a NUL. A number keeps the width of its range's first. */
bool hostlist_expand(const char *list, struct text *names, struct error *error);

/* The reverse, for names that differ in a number at their end. It keeps their order. */
void hostlist_compress(struct text *list, char *const *names, size_t count);

/* For two valid lists: the first with the second's names, or without them. The caller frees it. */
char *hostlist_change(const char *list, const char *change, bool adds);
