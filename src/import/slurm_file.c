#include "import/slurm_file.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/units.h"
#include "dialect/slurm/spelling.h"

#define BLANKS " \t\r\v\f"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_."
#define LISTS_OF_FLAGS                                                                             \
    "@(*Parameters|*Param|@(Priority|Prolog|AccountingStore|Reconfig)Flags|*Enforce|*Plugins|"     \
    "PrivateData|PreemptMode)"

enum {
    MAX_INCLUDE_DEPTH = 16,
    MAX_GLOBAL_SETTINGS = 10000,
    MAX_LINE_SETTINGS = 200, /* with its DEFAULTs */
};

struct conf_reader {
    struct old_site *site;
    struct conf_file *file;
    const char *heads;
    struct path directory;
    struct conf_section node_defaults, partition_defaults;
    struct error *error;
};

static bool has_key(const struct old_setting *setting, const char *keys)
{
    return list_names(keys, "", setting->key);
}

static struct old_setting *last_of(const struct conf_section *section, const char *keys,
                                   const char *flag)
{
    struct old_setting *last = NULL;

    for (size_t i = 0; i < section->count; i++) {
        struct old_setting *setting = section->settings[i];

        if (!has_key(setting, keys) ||
            (flag && (strcspn(setting->value, "=") != strlen(flag) ||
                      strncasecmp(setting->value, flag, strlen(flag)) != 0)))
            continue;
        mark_needless(last, "a later line sets it again");
        last = setting;
    }
    return last && *last->value ? last : NULL;
}

struct old_setting *conf_get(const struct conf_section *section, const char *keys)
{
    return last_of(section, keys, NULL);
}

struct old_setting *conf_flag(const struct conf_section *section, const char *key, const char *flag)
{
    return last_of(section, key, flag);
}

bool conf_is(const struct old_setting *setting, const char *values)
{
    return setting && list_names(values, "", setting->value);
}

int64_t conf_number(struct old_setting *setting, int64_t otherwise)
{
    struct error error;
    int64_t number = otherwise;

    if (!setting || conf_is(setting, "infinite,unlimited"))
        return setting ? 0 : otherwise;

    const char *equals = strchr(setting->value, '=');

    if (parse_count(equals ? equals + 1 : setting->value, 0, &number, &error))
        return number;
    mark_not_carried(setting, "%s", error.text);
    return otherwise;
}

int64_t conf_seconds(struct old_setting *setting, int64_t otherwise)
{
    struct error error;
    int64_t seconds = otherwise;

    if (!setting || parse_time_limit(setting->value, &seconds, &error))
        return seconds;
    mark_not_carried(setting, "%s", error.text);
    return otherwise;
}

const struct conf_section *next_conf_line(const struct conf_file *file,
                                          const struct conf_section *last, const char *key)
{
    for (size_t i = last ? (size_t)(last - file->lines) + 1 : 0; i < file->line_count; i++)
        if (has_key(file->lines[i].settings[0], key))
            return &file->lines[i];
    return NULL;
}

void conf_file_free(struct conf_file *file)
{
    for (size_t i = 0; i < file->line_count; i++)
        free(file->lines[i].settings);
    free(file->lines);
    free(file->global.settings);
}

/* Takes a line without its comment. A backslash makes the next character plain, and at the end of
 * a line joins the next. */
static void take_line(char **rest, size_t *number, struct text *to)
{
    text_clear(to);
    for (bool goes_on = true; goes_on && *rest; ++*number) {
        const char *line = strsep(rest, "\n");

        goes_on = false;
        for (; *line && *line != '#' && !goes_on; line++) {
            goes_on =
                *line == '\\' && strchr("#", line[1 + strspn(line + 1, BLANKS)]) && line[1] != '#';
            line += *line == '\\' && !goes_on;
            text_add(to, line, !goes_on);
        }
    }
    *(char *)text_reserve(to, 1) = '\0';
}

/* Blanks may stand around the "=", and quotes around the value. */
static bool cut_pair(char **rest, char **key, char **value, struct error *error)
{
    char *end = (*key = *rest) + strspn(*rest, KEY_CHARACTERS);
    char *equals = end + strspn(end, BLANKS);

    if (end == *key || *equals != '=')
        return fail(error, "\"%.*s\" is not KEY=VALUE; mend it, or put # before it",
                    (int)strcspn(*key, BLANKS) % 64, *key);
    *value = equals + 1 + strspn(equals + 1, BLANKS);
    *end = '\0';

    bool is_quoted = **value == '"' && strchr(*value + 1, '"');

    *rest = *value += is_quoted;
    strsep(rest, is_quoted ? "\"" : BLANKS);
    *rest = *rest ? *rest + strspn(*rest, BLANKS) : NULL;
    return true;
}

static void add_pair(struct conf_reader *reader, struct conf_section *to, const char *path,
                     size_t number, const char *key, char *value)
{
    bool is_list = fnmatch(LISTS_OF_FLAGS, key, FNM_CASEFOLD | FNM_EXTMATCH) == 0;

    do {
        const char *item = strsep(&value, is_list ? "," : "");

        APPEND(to->settings, to->count, add_old_setting(reader->site, path, number, key, item));
    } while (value && has_room_for_settings(reader->site, reader->error));
}

/* The defaults go between the line's name and its own settings. */
static bool add_line(struct conf_reader *reader, struct conf_section own)
{
    struct old_setting *name = own.settings[0];
    struct conf_section none = {0}, line = {0};
    struct conf_section *defaults = has_key(name, "NodeName")        ? &reader->node_defaults
                                    : has_key(name, "PartitionName") ? &reader->partition_defaults
                                                                     : &none;

    APPEND(line.settings, line.count, name);
    for (size_t i = 1; i < defaults->count; i++)
        if (!conf_get(&own, defaults->settings[i]->key))
            APPEND(line.settings, line.count, defaults->settings[i]);
    for (size_t i = 1; i < own.count; i++)
        APPEND(line.settings, line.count, own.settings[i]);
    if (defaults != &none && conf_is(name, "DEFAULT")) {
        mark_carried(name);
        for (size_t i = 1; i < own.count; i++)
            own.settings[i]->is_default = true;
        free(defaults->settings);
        *defaults = line;
    } else {
        APPEND(reader->file->lines, reader->file->line_count, line);
    }
    return line.count <= MAX_LINE_SETTINGS ||
           fail(reader->error, "the line has over %d settings", MAX_LINE_SETTINGS);
}

static bool read_pairs(struct conf_reader *reader, char *rest, const char *path, size_t number)
{
    struct conf_section own = {0}, *to = NULL;
    bool ok = !strstr(rest, NO_BREAK_SPACE) || fail(reader->error, RETYPE_SPACES);

    for (char *key, *value;
         ok && rest && *rest && (ok = cut_pair(&rest, &key, &value, reader->error));) {
        if (!to)
            to = list_names(reader->heads, "", key) ? &own : &reader->file->global;
        add_pair(reader, to, path, number, key, value);
        ok =
            has_room_for_settings(reader->site, reader->error) &&
            (to->count <= (to == &own ? MAX_LINE_SETTINGS : MAX_GLOBAL_SETTINGS) ||
             fail(reader->error, "there are more settings than Slurm has keys; is this its file?"));
    }
    ok = ok && (!own.count || add_line(reader, own));
    free(own.settings);
    return ok;
}

/* On a machine that has only a copy of the site's files, all are in one folder. */
static struct path included_path(const struct conf_reader *reader, const char *name)
{
    const struct old_setting *cluster = conf_get(&reader->file->global, "ClusterName");
    struct text filled = {0};

    for (; *name; name++) {
        bool is_cluster = cluster && starts_with(name, "%c");

        for (const char *letter = is_cluster ? cluster->value : "";
             *letter && filled.size < sizeof(struct path); letter++)
            text_printf(&filled, "%c", tolower((unsigned char)*letter));
        text_add(&filled, name, !is_cluster);
        name += is_cluster;
    }

    struct path path = path_in(reader->directory.text, text_string(&filled));
    struct path beside = path_in(reader->directory.text, basename(path.text));

    text_free(&filled);
    return file_exists(path.text) || !file_exists(beside.text) ? path : beside;
}

static bool read_one_file(struct conf_reader *reader, const char *path, int depth)
{
    struct text content = {0}, line = {0};
    bool ok = read_site_file(reader->site, path, &content, reader->error);
    size_t lines = 0;

    for (char *rest = content.data; ok && rest;) {
        size_t number = lines + 1;

        take_line(&rest, &lines, &line);

        char *text = trim(line.data);

        if (strncasecmp(text, "Include", 7) != 0 || !isblank((unsigned char)text[7]))
            ok = read_pairs(reader, text, path, number);
        else if (depth == MAX_INCLUDE_DEPTH)
            ok = fail(reader->error, "Include is nested over %d deep; does a file include itself?",
                      MAX_INCLUDE_DEPTH);
        else
            ok = read_one_file(reader, included_path(reader, trim(text + 7)).text, depth + 1);
        if (!ok && !strstr(reader->error->text, ", line "))
            error_set(reader->error, "%s, line %zu: %s", path, number, reader->error->text);
    }
    text_free(&content);
    text_free(&line);
    return ok;
}

bool conf_file_read(struct old_site *site, const char *path, const char *heads,
                    struct conf_file *file, struct error *error)
{
    struct conf_reader reader = {site, file, heads, directory_of(path), .error = error};
    bool ok = read_one_file(&reader, path, 0);

    free(reader.node_defaults.settings);
    free(reader.partition_defaults.settings);
    return ok;
}
