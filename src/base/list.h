/* list.h - lists whose items are joined by commas, as sets that keep their order. No function
 * takes longer than the lists are long, but for a logarithm. */
#pragma once

/* `list` is empty, or has come from one of these; `items` is as EACH_ITEM takes it. The caller
 * frees the result. */
char *list_with(const char *list, const char *items);
char *list_without(const char *list, const char *items);
