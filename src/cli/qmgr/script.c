#include "cli/qmgr/script.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/words.h"

enum {
    MAX_INPUT_BYTES = 64 << 20
};

char *script_next(struct script *script)
{
    while (script->rest_of_line || script->rest) {
        if (!script->rest_of_line) {
            script->line = script->lines + 1;
            script->rest_of_line = cut_line(&script->rest, &script->lines);

            char *comment = find_unquoted(script->rest_of_line, "#");

            if (comment)
                *comment = '\0';
        }

        char *text = trim(cut_unquoted(&script->rest_of_line, ";"));

        if (*text)
            return text;
    }
    return NULL;
}

bool script_read(const char *path, struct text *text, struct error *error)
{
    bool is_stdin = same(path, "-");

    if (is_stdin ? !read_all(STDIN_FILENO, MAX_INPUT_BYTES, text, error)
                 : !read_file(path, MAX_INPUT_BYTES, text, error))
        return is_stdin ? fail(error, "cannot read the input: %s", error->text) : false;
    if (strlen(text->data) != text->size)
        return fail(error, "%s holds NUL bytes; save it as UTF-8", is_stdin ? "the input" : path);
    text_to_unix(text);
    return true;
}

void policy_file_complain(const struct policy_file *file, size_t line, const char *prefix,
                          const char *text)
{
    complain("%s, line %zu: %s%s", same(file->path, "-") ? "the input" : file->path, line, prefix,
             text);
}

static bool add_steps(struct policy_file *file, const struct directive *directive, size_t line,
                      struct error *error)
{
    const struct words *names = &directive->names;
    struct muster_step step = {directive->verb == CREATE   ? MUSTER_CREATE
                               : directive->verb == DELETE ? MUSTER_DELETE
                                                           : MUSTER_CHANGE,
                               directive->kind, NULL, directive->settings,
                               directive->setting_count};

    if (directive->verb == LIST || directive->verb == PRINT)
        return fail(error, "list and print change nothing; remove it, or give it to qmgr");
    if (names->count == 0 && directive->kind != MUSTER_SERVER)
        return fail(error, "@default is for qmgr; name each object here");
    for (size_t i = 0; i == 0 || i < names->count; i++) {
        size_t count = file->count;

        step.name = names->count ? names->all[i] : NULL;
        APPEND(file->lines, count, line);
        APPEND(file->steps, file->count, step);
    }
    return true;
}

struct policy_file policy_file_read(const char *path)
{
    struct policy_file file = {path};
    struct text content = {0};
    struct error error;

    if (!script_read(path, &content, &error))
        die(EXIT_FAILURE, "%s", error.text);

    struct script script = {content.data};

    for (char *text; (text = script_next(&script));) {
        struct directive directive;
        bool valid = directive_parse(&directive, text, &error);

        APPEND(file.directives, file.directive_count, directive);
        if (valid && directive.verb == QUIT)
            break;
        if (!valid || !add_steps(&file, &directive, script.line, &error)) {
            policy_file_complain(&file, script.line, "", error.text);
            file.errors++;
        }
    }
    text_free(&content);
    return file;
}

void policy_file_free(struct policy_file *file)
{
    for (size_t i = 0; i < file->directive_count; i++)
        directive_free(&file->directives[i]);
    free(file->directives);
    free(file->steps);
    free(file->lines);
}
