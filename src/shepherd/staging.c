#include "shepherd/staging.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/units.h"
#include "wire/staged_file.h"

#define INDEX "^array_index^"
#define CREATED "staged" /* in the scratch folder: the paths that stage_in() has made */

enum {
    MAX_CREATED_BYTES = 16 << 20
};

/* The caller frees it. */
static char *with_index(const char *list, int64_t index)
{
    struct text text = {0};

    for (const char *mark; (mark = strstr(list, INDEX)); list = mark + strlen(INDEX))
        text_printf(&text, "%.*s%s", (int)(mark - list), list, show_integer(index).text);
    text_printf(&text, "%s", list);
    return text_take(&text);
}

static bool is_same_host(const char *a, const char *b)
{
    return b && strcspn(a, ".") == strcspn(b, ".") && strncasecmp(a, b, strcspn(a, ".")) == 0;
}

/* The host that the job came from counts too, since its output is written in place there. */
static bool shares_files(const struct job_context *context, const char *host)
{
    char own[256] = "";

    gethostname(own, sizeof own - 1);
    return same(host, "localhost") || is_same_host(host, own) ||
           is_same_host(host, context->launch->node) || is_same_host(host, getenv("PBS_O_HOST"));
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Where a copy of `from` lands. */
static struct path target_of(const char *from, const char *to)
{
    struct stat file;

    return stat(to, &file) == 0 && S_ISDIR(file.st_mode) ? path_in(to, basename(from))
                                                         : path_with(to, "");
}

static bool copy(const char *program, const char *from, const char *to)
{
    const char *argv[] = {program, same(program, "scp") ? "-Brp" : "-rp", "--", from, to, NULL};
    pid_t pid = process_start(&(struct program){argv, -1, STDERR_FILENO});
    int status = -1;

    if (pid < 0)
        dprintf(STDERR_FILENO, "cannot run %s: %m\n", program);
    else
        waitpid(pid, &status, 0);
    if (status != 0)
        dprintf(STDERR_FILENO, "=>> PBS: unable to copy %s to %s\n", from, to);
    return status == 0;
}

/* The paths that a pattern of this host stands for, or itself. For globfree(). */
static glob_t matches_of(const char *pattern)
{
    glob_t matches = {0};

    glob(pattern, GLOB_NOCHECK, NULL, &matches);
    return matches;
}

static bool fetch(const char *program, const char *from, const char *to, struct text *created)
{
    struct path target =
        target_of(strchr(from, ':') && same(program, "scp") ? strchr(from, ':') + 1 : from, to);

    if (!file_exists(target.text))
        text_add(created, target.text, strlen(target.text) + 1);
    return is_same_file(from, target.text) || copy(program, from, to);
}

static bool fetch_all(const struct job_context *context, const struct staged_file *file,
                      struct text *created)
{
    glob_t sources = matches_of(file->remote);
    char *far = format_string("%s:%s", file->host, file->remote);
    bool is_near = shares_files(context, file->host);
    bool is_fetched = is_near || fetch("scp", far, file->local, created);

    for (size_t i = 0; is_near && is_fetched && i < sources.gl_pathc; i++)
        is_fetched = fetch("cp", sources.gl_pathv[i], file->local, created);
    globfree(&sources);
    free(far);
    return is_fetched;
}

bool stage_in(const struct job_context *context)
{
    char *list = with_index(context->launch->job->stage_in, context->launch->array_index);
    struct text created = {0};
    struct staged_file file;
    struct error unused;
    bool is_staged = true;

    for (char *rest = list; is_staged && rest && staged_file_cut(&rest, &file, &unused);)
        is_staged = fetch_all(context, &file, &created);
    if (created.size)
        write_file(path_in(context->scratch, CREATED).text, 0600, text_bytes(&created), &unused);
    text_free(&created);
    free(list);
    return is_staged;
}

static bool send_all(const struct job_context *context, const struct staged_file *file,
                     struct text *sent)
{
    glob_t sources = matches_of(file->local);
    bool is_near = shares_files(context, file->host), has_sent_all = true;

    /* Several files must go into a directory, or each would replace the one before. */
    char *to = format_string("%s%s%s%s", is_near ? "" : file->host, is_near ? "" : ":",
                             file->remote, sources.gl_pathc > 1 ? "/" : "");

    for (size_t i = 0; i < sources.gl_pathc; i++) {
        const char *from = sources.gl_pathv[i];

        bool is_own_copy = is_same_file(from, to) || is_same_file(from, target_of(from, to).text);

        if (!is_own_copy && copy(is_near ? "cp" : "scp", from, to))
            text_add(sent, from, is_same_file(from, ".") ? 0 : strlen(from) + 1);
        else
            has_sent_all = false;
    }
    globfree(&sources);
    free(to);
    return has_sent_all;
}

/* What was staged in may hold what could not be staged out, and so it stays then. */
void stage_out(const struct job_context *context, bool is_complete)
{
    char *list = with_index(context->launch->job->stage_out, context->launch->array_index);
    struct text sent = {0}, created = {0};
    struct staged_file file;
    struct error unused;
    bool has_sent_all = true;

    for (char *rest = list; rest && staged_file_cut(&rest, &file, &unused);)
        has_sent_all &= send_all(context, &file, &sent);
    if (has_sent_all)
        read_file(path_in(context->scratch, CREATED).text, MAX_CREATED_BYTES, &created, &unused);
    if (is_complete && sent.size)
        text_add(&created, sent.data, sent.size);
    EACH_WORD (path, text_bytes(&created))
        remove_tree(path);
    text_free(&created);
    text_free(&sent);
    free(list);
}
