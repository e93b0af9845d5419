/* show.h - objects in full, in the forms that several commands print. */
#pragma once

#include <stdio.h>

#include "muster.h"

/* A value as OpenPBS prints it, with nothing in it that could drive a terminal. The caller frees
 * it. */
char *value_text(const struct muster_value *value);

/* One "NAME = VALUE" line for each value, then an empty line. Wrapped lines go on after a tab. */
void show_values(FILE *to, const struct muster_object *object, int indent, bool wrap);

/* Ends a line with "NAME=VALUE" for each, after the delimiter. One in a value gets a backslash. */
void show_delimited(FILE *to, const struct muster_object *object, const char *delimiter);

/* One JSON document, written as its objects come. Zeroed, it has not begun. */
struct json_stream {
    bool begun;
    bool has_objects;
};

void json_begin(FILE *to, struct json_stream *stream, const char *server);
void json_add(FILE *to, struct json_stream *stream, const struct muster_object *object);
void json_end(FILE *to, const struct json_stream *stream);
