#include "net/config.h"

#include <ini.h>

#include "base/address.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/units.h"
#include "base/words.h"

enum {
    MAX_FILE_BYTES = 1 << 20
};

enum key_type {
    PATH,
    ADDRESS,
    NUMBER,
    SIZE,
    DURATION
};

static const struct config_key {
    const char *section;
    const char *name;
    enum key_type type;
    size_t offset;
} keys[] = {
    {"host", "credentials", PATH, offsetof(struct config, credentials)},
    {"host", "directory", PATH, offsetof(struct config, directory)},
    {"host", "socket", PATH, offsetof(struct config, socket)},
    {"host", "listen", ADDRESS, offsetof(struct config, listen)},
    {"node", "ncpus", NUMBER, offsetof(struct config, ncpus)},
    {"node", "mem", SIZE, offsetof(struct config, mem_bytes)},
    {"node", "sockets", NUMBER, offsetof(struct config, sockets)},
    {"node", "ngpus", NUMBER, offsetof(struct config, ngpus)},
    {"node", "reserved_mem", SIZE, offsetof(struct config, reserved_mem_bytes)},
    {"node", "gpu_interval", DURATION, offsetof(struct config, gpu_interval_s)},
    {"node", "scratch", PATH, offsetof(struct config, scratch)},
    {"node", "unkillable_timeout", DURATION, offsetof(struct config, unkillable_timeout_s)},
    {"node", "health_check", PATH, offsetof(struct config, health_check)},
    {"node", "health_interval", DURATION, offsetof(struct config, health_interval_s)},
    {"node", "health_timeout", DURATION, offsetof(struct config, health_timeout_s)},
    {"node", "maintenance", PATH, offsetof(struct config, maintenance)},
    {"node", "reboot", PATH, offsetof(struct config, reboot)},
    {"node", "prologue", PATH, offsetof(struct config, prologue)},
    {"node", "epilogue", PATH, offsetof(struct config, epilogue)},
    {"node", "script_timeout", DURATION, offsetof(struct config, script_timeout_s)},
};

struct config_reader {
    struct config *config;
    const char *directory;
    bool seen[COUNT(keys)];
    struct error error;
};

void config_print_heads(struct text *text, HeadRecord *const *heads, size_t count)
{
    for (int witness = 0; witness <= 1; witness++) {
        const char *heading = witness ? "\n[witness]\n" : "\n[heads]\n";

        for (size_t i = 0; i < count; i++) {
            if (heads[i]->witness == witness) {
                text_printf(text, "%s%s = %s\n", heading, heads[i]->name, heads[i]->address);
                heading = "";
            }
        }
    }
}

static bool add_head(struct config *config, const char *name, const char *address, bool witness,
                     struct error *error)
{
    if (!check_name(name, error) || !address_parse(address, &(struct address){0}, error))
        return false;
    if (find_head(config->heads, config->head_count, name))
        return fail(error, "%s is listed twice; keep one", name);
    if (config->head_count == MAX_HEADS)
        return fail(error, "there are more than %d heads", MAX_HEADS);

    APPEND(config->heads, config->head_count, new_head(name, address, witness));
    return true;
}

static bool set_key(struct config_reader *reading, const struct config_key *key, const char *value)
{
    void *field = (char *)reading->config + key->offset;
    struct error *error = &reading->error;

    if (reading->seen[key - keys])
        return fail(error, "%s is set twice; keep one", key->name);
    reading->seen[key - keys] = true;
    if (!*value)
        return fail(error, "%s has no value; give it one, or remove the line", key->name);

    switch (key->type) {
    case NUMBER:
        return parse_integer(value, 0, MAX_CPUS, field, error);
    case SIZE:
        return parse_size(value, field, error);
    case DURATION:
        return parse_duration(value, field, error);
    case ADDRESS:
        replace_string(field, value);
        return address_parse(value, &(struct address){0}, error);
    default:
        replace_string(field, path_in(reading->directory, value).text);
        return true;
    }
}

static bool take_line(struct config_reader *reading, const char *section, const char *name,
                      const char *value)
{
    bool witness = same_ignoring_case(section, "witness");

    if (strstr(name, NO_BREAK_SPACE) || strstr(value, NO_BREAK_SPACE))
        return fail(&reading->error, RETYPE_SPACES);
    if (witness || same_ignoring_case(section, "heads"))
        return add_head(reading->config, name, value, witness, &reading->error);
    ARRAY_EACH (key, keys)
        if (same_ignoring_case(section, key->section) && same_ignoring_case(name, key->name))
            return set_key(reading, key, value);
    ARRAY_EACH (key, keys)
        if (same_ignoring_case(name, key->name))
            return fail(&reading->error, "%s belongs under [%s]", name, key->section);
    return fail(&reading->error, "there is no setting %.64s under [%s]", name, section);
}

static int on_line(void *reading, const char *heading, const char *name, const char *written)
{
    char *section = copy_string(heading);
    char *value = copy_string(written);
    bool ok = take_line(reading, trim(section), name, unquote(value));

    free(section);
    free(value);
    return ok;
}

static bool parse(struct config *config, const char *path, const char *content, struct error *error)
{
    char *directory = realpath(directory_of(path).text, NULL);
    struct config_reader reading = {config, directory,
                                    .error = {"write NAME = VALUE, or [SECTION]"}};

    if (!directory)
        return fail(error, "cannot find the directory of %s: %m", path);

    /* Debian's inih takes its options as variables. */
    ini_allow_multiline = false;
    ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = ";#";
    ini_max_line = 8192;

    int bad_line = ini_parse_string(content, on_line, &reading);

    if (!config->credentials)
        config->credentials = copy_string(path_in(directory, CREDENTIALS_FILE).text);
    free(directory);
    if (bad_line)
        return fail(error, "%s, line %d: %s", path, bad_line, reading.error.text);
    if (config->head_count == 0)
        return fail(error, "%s names no head; under [heads], write NAME = ADDRESS for each", path);
    return config->directory || fail(error, "%s has no directory under [host]; add one", path);
}

bool config_load(struct config *config, const char *path, struct error *error)
{
    struct text content = {0};

    *config = (struct config){0};

    bool ok = read_file(path, MAX_FILE_BYTES, &content, error) &&
              (strlen(content.data) == content.size ||
               fail(error, "%s holds NUL bytes; save it as UTF-8", path));

    text_to_unix(&content);
    ok = ok && parse(config, path, content.data, error);
    text_free(&content);
    if (!ok)
        config_free(config);
    return ok;
}

void config_free(struct config *config)
{
    ARRAY_EACH (key, keys)
        if (key->type == PATH || key->type == ADDRESS)
            free(*(char **)((char *)config + key->offset));
    for (size_t i = 0; i < config->head_count; i++)
        wire_free(config->heads[i]);
    free(config->heads);
    *config = (struct config){0};
}
