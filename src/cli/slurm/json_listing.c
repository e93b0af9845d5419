#include "cli/slurm/json_listing.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/json.h"
#include "base/version.h"

struct json_listing json_listing_begin(const struct field *members, const char *name)
{
    printf(
        "{\"meta\": {\"plugin\": {\"type\": \"openapi/v0.0.38\", \"name\": \"muster " MUSTER_VERSION
        "\"}, "
        "\"Slurm\": {\"version\": {\"major\": 22, \"minor\": 5, \"micro\": 0}, \"release\": "
        "\"22.05.0\"}},\n"
        " \"errors\": [],\n \"%s\": [",
        name);
    return (struct json_listing){members};
}

/* "gres/gpu=2", or "mem=500M". */
static json_t *tres_of(char *text)
{
    char *name = strsep(&text, "=");
    const char *type = strsep(&name, "/");

    return json_pack("{ss ss? sI}", "type", type, "name", name, "count", strtoll(text, NULL, 10));
}

static json_t *value_of(char mark, const char *text)
{
    if (mark == '#')
        return *text ? json_integer(strtoll(text, NULL, 10)) : json_null();
    if (mark == '?')
        return json_boolean(same(text, "1"));
    if (!mark)
        return json_text(text);

    json_t *list = must(json_array());

    EACH_ITEM (item, text)
        json_array_append_new(list, mark == '=' ? tres_of(item.text) : json_text(item.text));
    return list;
}

static void set_at(json_t *object, const char *path, json_t *value)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        if (!json_object_getn(object, path, (size_t)(dot - path)))
            json_object_setn_new(object, path, (size_t)(dot - path), json_object());
        object = json_object_getn(object, path, (size_t)(dot - path));
    }
    json_object_set_new(object, path, value);
}

void json_listing_add(struct json_listing *listing, const void *row)
{
    json_t *object = must(json_object());

    for (const struct field *member = listing->members; member->names; member++) {
        size_t marks = strspn(member->names, "#?*=");
        char *text =
            cell_of(member, row,
                    &(struct display){.unit = *member->names == '=' ? 'M' : 0, .is_raw = marks});

        set_at(object, member->names + marks, value_of(marks ? *member->names : '\0', text));
        free(text);
    }
    fputs(listing->count++ ? ",\n  " : "\n  ", stdout);
    json_dumpf(object, stdout, 0);
    json_decref(object);
}

void json_listing_end(void)
{
    puts("\n ]}");
}
