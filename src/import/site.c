#include "import/site.h"

#include <fnmatch.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"

#define FIRST_QUEUE "workq"

void old_site_free(struct old_site *site)
{
    for (size_t i = 0; i < site->setting_count; i++) {
        free(site->settings[i]->place);
        free(site->settings[i]->key);
        free(site->settings[i]->value);
        free(site->settings[i]->note);
        free(site->settings[i]);
    }
    for (size_t i = 0; i < site->line_count; i++) {
        free(site->lines[i].name);
        free((char *)site->lines[i].setting.name);
        free((char *)site->lines[i].setting.value);
    }
    free(site->settings);
    free(site->lines);
    words_free(&site->resources);
    text_free(&site->node_config);
}

bool read_site_file(struct old_site *site, const char *path, struct text *text, struct error *error)
{
    struct stat status;

    if (++site->files_read > MAX_IMPORT_FILES)
        return fail(error, "%s is one of over %d files; join some", path, MAX_IMPORT_FILES);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "%s is no regular file; save the text in one", path);
    if (!read_file(path, MAX_IMPORT_BYTES, text, error))
        return false;
    if ((site->bytes_read += text->size) > MAX_IMPORT_BYTES)
        return fail(error, "with %s, the files have over %d MiB", path, MAX_IMPORT_BYTES >> 20);
    if (strlen(text->data) != text->size)
        return fail(error, "%s holds NUL bytes; save it as UTF-8", path);
    text_to_unix(text);
    return true;
}

struct old_setting *add_old_setting(struct old_site *site, const char *path, size_t line,
                                    const char *key, const char *value)
{
    struct old_setting *setting = NEW(struct old_setting);
    bool is_secret = fnmatch("*Pass", key, FNM_CASEFOLD) == 0;

    *setting = (struct old_setting){format_string("%s:%zu", basename(path), line), copy_string(key),
                                    copy_string(is_secret ? "..." : value)};
    APPEND(site->settings, site->setting_count, setting);
    return setting;
}

bool has_room_for_settings(const struct old_site *site, struct error *error)
{
    return site->setting_count < MAX_IMPORT_SETTINGS ||
           fail(error, "there are over %d settings", MAX_IMPORT_SETTINGS);
}

static void decide(struct old_setting *setting, enum setting_fate fate, const char *note)
{
    if (setting && fate > setting->fate) {
        setting->fate = fate;
        replace_string(&setting->note, note);
    }
}

void mark_carried(struct old_setting *setting)
{
    decide(setting, CARRIED, "");
}

void mark_needless(struct old_setting *setting, const char *why)
{
    decide(setting, NEEDLESS, why);
}

void mark_not_carried(struct old_setting *setting, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *note = format_string_v(format, arguments);

    va_end(arguments);
    decide(setting, NOT_CARRIED, note);
    free(note);
}

static void add_line(struct old_site *site, struct policy_line line)
{
    line.name = copy_string(line.name);
    line.number = site->line_count;
    APPEND(site->lines, site->line_count, line);
    mark_carried(line.source);
}

void create_object_for(struct old_site *site, struct old_setting *source, struct object_name object)
{
    add_line(site, (struct policy_line){MUSTER_CREATE, object.kind, (char *)object.name,
                                        .source = source});
}

void carry_setting(struct old_site *site, struct old_setting *source, struct object_name object,
                   struct muster_setting setting)
{
    bool exists = object.kind == MUSTER_SERVER || object.kind == MUSTER_QUEUE ||
                  object.kind == MUSTER_QOS || object.kind == MUSTER_ACCOUNT;

    setting.name = copy_string(setting.name);
    setting.value = copy_string(setting.value);
    add_line(site, (struct policy_line){exists ? MUSTER_CHANGE : MUSTER_CREATE, object.kind,
                                        (char *)object.name, setting, source});
}

void carry(struct old_site *site, struct old_setting *source, struct object_name object,
           const char *attribute, const char *value)
{
    carry_setting(site, source, object, (struct muster_setting){attribute, value});
}

void carry_to_nodes(struct old_site *site, struct old_setting *source, const char *key,
                    const char *value)
{
    if (!is_printable(value) || strpbrk(value, ";#")) {
        mark_not_carried(source, "set %s in each node's muster.conf, to a path with plain letters",
                         key);
        return;
    }
    text_printf(&site->node_config, "%s = %s\n", key, value);
    mark_carried(source);
}

void drop_first_queue(struct old_site *site)
{
    bool has_default = false;

    for (const struct policy_line *line = site->lines;
         line && line < site->lines + site->line_count; line++) {
        if (line->kind == MUSTER_QUEUE && same(line->name, FIRST_QUEUE))
            return;
        has_default |= line->setting.name && same(line->setting.name, "default_queue");
    }
    if (!has_default)
        carry_setting(site, NULL, THE_SERVER,
                      (struct muster_setting){"default_queue", "", MUSTER_UNSET});
    /* It is created too, so that the file can be applied again. */
    create_object_for(site, NULL, (struct object_name){MUSTER_QUEUE, FIRST_QUEUE});
    add_line(site, (struct policy_line){MUSTER_DELETE, MUSTER_QUEUE, FIRST_QUEUE});
}

static bool matches(const struct old_setting *setting, const char *patterns)
{
    char pattern[256];

    for (size_t length; *patterns; patterns += length + (patterns[length] != '\0')) {
        char *value = pattern;

        length = strcspn(patterns, " ");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        strsep(&value, "=");
        if (fnmatch(pattern, setting->key, FNM_CASEFOLD | FNM_EXTMATCH) == 0 &&
            (!value || fnmatch(value, setting->value, FNM_CASEFOLD | FNM_EXTMATCH) == 0))
            return true;
    }
    return false;
}

bool judge_by_rules(struct old_setting *setting, const struct fate_rule *rules)
{
    while (rules->patterns && !matches(setting, rules->patterns))
        rules++;
    if (rules->patterns)
        decide(setting, rules->fate, rules->note);
    return rules->patterns;
}

void judge_the_rest(struct old_site *site, const struct fate_rule *rules)
{
    for (size_t i = 0; i < site->setting_count; i++)
        if (site->settings[i]->fate == UNJUDGED && !judge_by_rules(site->settings[i], rules))
            decide(
                site->settings[i], site->settings[i]->is_default ? NEEDLESS : NOT_CARRIED,
                site->settings[i]->is_default
                    ? "no line takes that default"
                    : "muster does not know it; check its spelling, and whether the site needs it");
}
