#include "dialect/slurm/batch.h"

#include <ctype.h>

#include "base/alloc.h"
#include "dialect/slurm/environment.h"
#include "dialect/slurm/foreign_directives.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/pattern.h"

void batch_job_free(struct batch_job *batch)
{
    slurm_job_free(&batch->job);
    words_free(&batch->directives);
    words_free(&batch->environment);
}

bool check_batch_script(const char *script, struct error *error)
{
    return starts_with(script, "#!") ||
           fail(error, "This does not look like a batch script. Begin it with #!/bin/sh");
}

#define PREFIX "#SBATCH"

enum {
    MAX_BAD_LINES = 100,
    MAX_EXPORT_FILE_BYTES = 1 << 20,
};

static bool is_directive(const char *line)
{
    return strncasecmp(line, PREFIX, strlen(PREFIX)) == 0;
}

bool has_sbatch_lines(const char *script)
{
    for (const char *line = script; *(line += strspn(line, " \t\n")) == '#';
         line += strcspn(line, "\n"))
        if (is_directive(line))
            return true;
    return false;
}

static void note_bad_line(const struct options *options, size_t number, const char *cause)
{
    options->findings->has_bad_option = true;
    words_printf(&options->findings->mistakes, "line %zu: %s", number, cause);
}

/* Returns the options that the next line adds to. */
static struct options *read_directive(struct batch_job *batch, struct options *options,
                                      const char *line, size_t number)
{
    struct words *words = &batch->directives;
    size_t first = words->count, mistakes = options->findings->mistakes.count;
    struct error error = {RETYPE_SPACES};

    words_add(words, copy_string("sbatch"));
    if (strstr(line, NO_BREAK_SPACE) || !split_shell_words(line + strlen(PREFIX), words, &error)) {
        note_bad_line(options, number, error.text);
        return options;
    }
    if (words->count == first + 2 && (same_ignoring_case(words->all[first + 1], "hetjob") ||
                                      same_ignoring_case(words->all[first + 1], "packjob")))
        return next_component(options);

    char **operands =
        options_read(options, (int)(words->count - first), words->all + first, true, number);

    /* After an unknown option, its value would be taken for one. */
    if (*operands && options->findings->mistakes.count == mistakes) {
        error_set(&error,
                  "Invalid directive found in batch script: \"%.64s\" is no option; quote a value "
                  "with blanks",
                  *operands);
        note_bad_line(options, number, error.text);
    }
    return options;
}

/* Reads those before the first command. */
static void read_directives(struct batch_job *batch, const char *script)
{
    struct options *options = &batch->options;
    struct findings *findings = options->findings;
    char *copy = copy_string(script);
    bool is_past = false;
    size_t number = 0;

    for (char *rest = copy, *line;
         findings->mistakes.count < MAX_BAD_LINES && (line = strsep(&rest, "\n"));) {
        line = trim(line);
        number++;
        is_past |= *line && *line != '#';

        if (is_directive(line) && is_past) {
            words_printf(&findings->warnings,
                         "line %zu: #SBATCH lines after the first command are ignored", number);
            break;
        }
        if (is_directive(line))
            options = read_directive(batch, options, line, number);
    }
    free(copy);
}

/* They give way to all else. */
static void read_foreign_directives(struct batch_job *batch, const char *script)
{
    struct options *options = &batch->options;
    struct options foreign = {options->table, options->command, options->findings, options->next};
    struct words *words = &batch->directives;
    char *copy = copy_string(script), *rest = copy, *line;

    for (size_t number = 1; (line = strsep(&rest, "\n")) && strchr("#", *(line = trim(line))) &&
                            options->findings->warnings.count < MAX_BAD_LINES;
         number++) {
        size_t first = words->count;

        if (!starts_with(line, "#PBS") && !starts_with(line, "#BSUB"))
            continue;
        words_add(words, copy_string("sbatch"));
        translate_directive(line, number, words, options->findings);
        options_read(&foreign, (int)(words->count - first), words->all + first, true, number);
    }
    options_override(&foreign, options);
    *options = foreign;
    free(copy);
}

const char *output_path(struct slurm_job *job, const char *user, const char *pattern)
{
    bool is_array = job->spec.array;
    const struct placeholder placeholders[] = {
        {'j', AS_PATTERN, is_array ? "i" : "j"},
        {'J', AS_PATTERN, is_array ? "i" : "j"},
        {'A', AS_PATTERN, "j"},
        {'a', is_array ? AS_PATTERN : AS_TEXT, is_array ? "a" : "4294967294"},
        {'N', AS_PATTERN, "N"},
        {'x', AS_TEXT, job->spec.name},
        {'u', AS_TEXT, user},
        {'s', AS_TEXT, "batch"},
        {'n', AS_NUMBER, "0"},
        {'t', AS_NUMBER, "0"},
        {0}};

    if (same_ignoring_case(pattern, "none"))
        pattern = "/dev/null";
    return slurm_job_keep(job, fill_pattern(job->spec.directory, pattern, placeholders, true));
}

static void read_files(struct slurm_job *job, const struct options *options,
                       const struct submitter *submitter)
{
    struct muster_job_spec *spec = &job->spec;
    const char *usual = spec->array ? "slurm-%A_%a.out" : "slurm-%j.out";
    const char *output = given_or(options, "output", usual);
    const char *mode = given_or(options, "open-mode", "truncate");
    const char *patterns[] = {given_or(options, "output", ""), given_or(options, "error", ""),
                              given_or(options, "input", "")};
    struct user_name user = {""};

    ARRAY_EACH (pattern,
                patterns) /* the name service may be slow, so it is asked only if need be */
        if (strchr(*pattern, '%') && strchr(strchr(*pattern, '%'), 'u') && !*user.text)
            user = submitter_user(submitter);

    if (!*mode || !strchr("aAtT", *mode))
        note_bad_value(options, "open-mode", "it is append or truncate");
    spec->output_path = output_path(job, user.text, output);
    spec->error_path = output_path(job, user.text, given_or(options, "error", output));
    spec->join = given(options, "error") ? MUSTER_SEPARATE : MUSTER_INTO_STDOUT;
    spec->appends = tolower(*mode) == 'a';
    if (given(options, "input"))
        spec->input_path = output_path(job, user.text, given(options, "input"));
}

static void read_array(struct slurm_job *job, const struct options *options)
{
    struct muster_job_spec *spec = &job->spec;
    const char *text = given(options, "array");

    if (!text)
        return;

    /* A singleton's elements are each other's namesakes. */
    bool is_singleton = spec->depend && strstr(spec->depend, "singleton");
    const char *indices = text + (*text == '[');
    const char *throttle = is_singleton ? "%1" : strchr(text, '%') ? strchr(text, '%') : "";

    spec->array = slurm_job_keep(
        job, format_string("%.*s%.*s", (int)strcspn(indices, "]%"), indices,
                           same(throttle, "%0") ? 0 : (int)strcspn(throttle, "]"), throttle));
    if (!*spec->array)
        note_bad_value(options, "array", "it is empty; write indices such as 1-10");
}

/* The heads check the list; this only counts. */
void add_array_variables(struct words *to, const char *indices)
{
    long long count = 0, least = INT32_MAX, most = 0, step = 1;

    EACH_ITEM (range, indices) {
        char *end;
        long long first = (int)strtol(range.text, &end, 10);
        long long last = *end == '-' ? (int)strtol(end + 1, &end, 10) : first;

        step =
            *end == ':' && (int)strtol(end + 1, NULL, 10) > 0 ? (int)strtol(end + 1, NULL, 10) : 1;
        last -= (last - first) % step;
        count += (last - first) / step + 1;
        least = first < least ? first : least;
        most = last > most ? last : most;
    }
    words_printf(to, "SLURM_ARRAY_TASK_COUNT=%lld", count);
    words_printf(to, "SLURM_ARRAY_TASK_MIN=%lld", least);
    words_printf(to, "SLURM_ARRAY_TASK_MAX=%lld", most);
    words_printf(to, "SLURM_ARRAY_TASK_STEP=%lld", step);
}

static void add_file_variables(struct words *to, const struct options *options,
                               const struct submitter *submitter)
{
    const char *name = given(options, "export-file");
    char *path = format_string("%s%s", name[strspn(name, DIGITS)] ? "" : "/dev/fd/", name);
    struct text content = {0};
    struct error error;

    if (!submitter_read_file(submitter, path, MAX_EXPORT_FILE_BYTES, &content, &error))
        note_bad_value(options, "export-file", error.text);
    EACH_WORD (variable, text_bytes(&content))
        if (strchr(variable, '='))
            words_add(to, copy_string(variable));
    text_free(&content);
    free(path);
}

static void read_environment(struct batch_job *batch, const struct submitter *submitter)
{
    struct muster_job_spec *spec = &batch->job.spec;
    struct options *options = &batch->options;
    struct words *variables = &batch->environment;
    bool is_chosen = given(options, "export");

    give(options, "export", given(options, "export-file") ? "NIL" : NULL);

    bool exports_all = add_exported_variables(variables, options, submitter, false);

    spec->login_environment =
        given(options, "get-user-env") ||
        (is_chosen && !exports_all && !same_ignoring_case(given(options, "export"), "NIL"));
    spec->ulimits = slurm_job_keep(&batch->job, propagated_ulimits(options, submitter));
    if (given(options, "export-file"))
        add_file_variables(variables, options, submitter);
    if (is_chosen && !same_ignoring_case(given(options, "export"), "ALL"))
        words_printf(variables, "SLURM_EXPORT_ENV=%s", given(options, "export"));
    if (given(options, "open-mode"))
        words_printf(variables, "SLURM_OPEN_MODE=%c", spec->appends ? 'a' : 't');
    add_submit_variables(variables, options, submitter);
    if (spec->array)
        add_array_variables(variables, spec->array);
}

bool batch_job_read(struct batch_job *batch, const char *script, const struct options *command_line,
                    const struct submitter *submitter, const char *name)
{
    struct options *options = &batch->options;
    struct options variables = {command_line->table, command_line->command, command_line->findings};
    struct muster_job_spec *spec = &batch->job.spec;

    *options = variables;

    read_directives(batch, script);
    share_options(options);
    options_read_environment(&variables, submitter, NULL);
    options_override(options, &variables);
    options_override(options, command_line);
    if (!given(options, "ignore-pbs"))
        read_foreign_directives(batch, script);
    slurm_job_read(&batch->job, options, submitter, name);
    spec->runs_once = given(options, "no-requeue") && !given(options, "requeue");
    spec->watched = given(options, "wait");
    read_array(&batch->job, options);
    read_files(&batch->job, options, submitter);
    read_environment(batch, submitter);
    return options->findings->mistakes.count == 0;
}
