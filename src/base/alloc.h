/* alloc.h - memory for programs that end when it runs out, so that callers need no such path. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(&(array)[0]) item = (array); item < (array) + COUNT(array); item++)

/* One zeroed object, or `count` of them. Everything made here is released with free(). */
#define NEW(type) ((type *)allocate(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)allocate(count, sizeof(type)))

/* Adds `item` to a heap array of `count` items, whoever has allocated it. */
#define APPEND(array, count, item)                                                                 \
    ((array) = make_room(array, count, sizeof(*(array))), (array)[(count)++] = (item))

/* Takes out item number `index`, and keeps the order of the rest. */
#define REMOVE(array, count, index)                                                                \
    memmove((array) + (index), (array) + (index) + 1, (--(count) - (index)) * sizeof(*(array)))

/* Returns `pointer`, which some library has just allocated, or ends the program if it is NULL. */
__attribute__((returns_nonnull)) void *must(void *pointer);

__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *make_room(void *array, size_t count, size_t size);
__attribute__((returns_nonnull)) char *copy_string(const char *string);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *format_string(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *format_string_v(const char *format,
                                                                             va_list arguments);

/* Frees *field and puts a copy of `string` there. */
void replace_string(char **field, const char *string);
