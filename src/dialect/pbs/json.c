/* json.c - OpenPBS's JSON: "A.b" nests, integers are numbers, and all else is a string. */
#include <stdio.h>
#include <time.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/text.h"
#include "base/version.h"
#include "dialect/pbs/show.h"

#define MEMBER_INDENT "        "

static json_t *json_of(const struct muster_value *value)
{
    if (value->type == MUSTER_INTEGER)
        return json_integer(value->number);
    if (value->type == MUSTER_VARIABLES)
        return json_variables(value->items, value->item_count);

    char *text = value_text(value);
    json_t *string = json_text(value->type == MUSTER_TIME ? text : value->text);

    free(text);
    return string;
}

static void add_value(json_t *parent, const struct muster_value *value)
{
    const char *name = value->name;
    size_t group = strcspn(name, ".");

    if (name[group]) {
        if (!json_object_getn(parent, name, group))
            json_object_setn_new(parent, name, group, json_object());
        parent = json_object_getn(parent, name, group);
        name += group + 1;
    }
    json_object_set_new(parent, name, json_of(value));
}

static int print_indented(const char *buffer, size_t size, void *to)
{
    for (size_t i = 0; i < size; i++) {
        fputc(buffer[i], to);
        if (buffer[i] == '\n')
            fputs(MEMBER_INDENT, to);
    }
    return 0;
}

/* Takes over `json`. */
static void print(FILE *to, json_t *json)
{
    json_dump_callback(json, print_indented, to, JSON_ENCODE_ANY | JSON_INDENT(4) | JSON_COMPACT);
    json_decref(json);
}

void json_begin(FILE *to, struct json_stream *stream, const char *server)
{
    fprintf(to, "{\n    \"timestamp\":%lld,\n    \"pbs_version\":\"%s\",\n    \"pbs_server\":",
            (long long)time(NULL), MUSTER_VERSION);
    print(to, json_text(server));
    stream->begun = true;
}

void json_add(FILE *to, struct json_stream *stream, const struct muster_object *object)
{
    static const char *const headings[] = {[MUSTER_SERVER] = "Server",
                                           [MUSTER_QUEUE] = "Queue",
                                           [MUSTER_NODE] = "nodes",
                                           [MUSTER_JOB] = "Jobs"};
    json_t *values = must(json_object());

    for (size_t i = 0; i < object->value_count; i++)
        add_value(values, &object->values[i]);
    if (stream->has_objects)
        fprintf(to, ",\n" MEMBER_INDENT);
    else
        fprintf(to, ",\n    \"%s\":{\n" MEMBER_INDENT, headings[object->kind]);
    stream->has_objects = true;
    print(to, json_text(object->name));
    fputc(':', to);
    print(to, values);
}

void json_end(FILE *to, const struct json_stream *stream)
{
    if (stream->begun)
        fprintf(to, "%s\n}\n", stream->has_objects ? "\n    }" : "");
}
