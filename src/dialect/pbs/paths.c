#include "dialect/pbs/paths.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"

#define INDEX_MARK "^array_index^"

static const struct output_stream {
    const char *attribute;
    char letter;
    const char *suffix; /* of its file in a directory that is named */
} streams[] = {{"Output_Path", 'o', "OU"}, {"Error_Path", 'e', "ER"}};

static void add_literally(struct text *pattern, const char *text)
{
    while (*text) {
        bool is_mark = starts_with(text, INDEX_MARK);

        text_printf(pattern, "%s%c", is_mark || *text == '%' ? "%" : "", is_mark ? 'a' : *text);
        text += is_mark ? strlen(INDEX_MARK) : 1;
    }
}

static bool is_directory(const char *path)
{
    struct stat status;

    return path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* What is given is "[HOST:]PATH". A stream that -k keeps on the node goes to the home directory. */
static void complete(struct submission *submission, const struct output_stream *stream,
                     const char *base, const char *home)
{
    const char *keep = submission->keep ? submission->keep : "";
    bool is_kept = strchr(keep, stream->letter) && !strchr(keep, 'd');
    const char *given = is_kept ? NULL : submission_get(submission, stream->attribute);
    bool names_host = given && given[strcspn(given, ":/")] == ':';
    struct text pattern = {0};

    given = names_host ? strchr(given, ':') + 1 : given;
    base = names_host || is_kept ? home : base;
    if (!given || *given != '/') {
        add_literally(&pattern, same(base, "/") ? "" : base);
        text_printf(&pattern, "/");
    }
    add_literally(&pattern, given ? given : submission_get(submission, "Job_Name"));
    if (!given)
        text_printf(&pattern, ".%c%%j%s", stream->letter,
                    submission_get(submission, "array_indices_submitted") ? ".%a" : "");
    else if (!*given || is_directory(path_in(base, given).text))
        text_printf(&pattern, "%s%%J.%s", pattern.data[pattern.size - 1] == '/' ? "" : "/",
                    stream->suffix);
    submission_set(submission, stream->attribute, pattern.data);
    text_free(&pattern);
}

void complete_paths(struct submission *submission, bool given_only)
{
    const struct submitter *submitter = submission->submitter;

    ARRAY_EACH (stream, streams)
        if (!given_only || submission_get(submission, stream->attribute))
            complete(submission, stream, submitter->directory, submitter->home);
}
