#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *must(void *pointer)
{
    if (!pointer) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *allocate(size_t count, size_t size)
{
    /* Not calloc(), which in glibc bypasses the quick path for small sizes. */
    return memset(must(reallocarray(NULL, count ? count : 1, size)), 0, count * size);
}

/* The allocator knows the capacity. It cannot be derived from `count`, since protobuf makes arrays
 * that have no room to spare. */
void *make_room(void *array, size_t count, size_t size)
{
    if (array && malloc_usable_size(array) / size > count)
        return array;
    return must(reallocarray(array, count ? 2 * count : 1, size));
}

char *copy_string(const char *string)
{
    return must(strdup(string));
}

char *format_string_v(const char *format, va_list arguments)
{
    char *string;

    return must(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *format_string(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *string = format_string_v(format, arguments);

    va_end(arguments);
    return string;
}

void replace_string(char **field, const char *string)
{
    char *copy = copy_string(string);

    free(*field);
    *field = copy;
}
