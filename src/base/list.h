/* list.h - lists whose items are joined by commas, as sets that keep their order. No function
 * takes longer than the lists are long, but for a logarithm. */
#pragma once

#include <stdbool.h>

#include "base/tree.h"

/* `list` is empty, or has come from one of these; `items` is as EACH_ITEM takes it. The caller
 * frees the result. */
char *list_with(const char *list, const char *items);
char *list_without(const char *list, const char *items);

/* For a list that is asked for many items. */
struct tree list_index(const char *list);
bool list_index_has(const struct tree *index, const char *item);
void list_index_free(struct tree *index);
