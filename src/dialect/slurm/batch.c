#include "dialect/slurm/batch.h"

#include "base/alloc.h"
#include "dialect/slurm/environment.h"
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

/* Adds those up to the first command, as the words of one command line. */
static bool find_directives(struct batch_job *batch, const char *script, struct error *error)
{
    struct words *warnings = batch->options.warnings;
    char *copy = copy_string(script);
    bool is_past = false, valid = true;
    size_t number = 0;

    words_add(&batch->directives, copy_string("sbatch"));
    for (char *rest = copy, *line; valid && (line = strsep(&rest, "\n"));) {
        line = trim(line);
        number++;
        is_past |= *line && *line != '#';
        if (starts_with(line, "#PBS") && !is_past)
            words_printf(warnings, "line %zu: #PBS lines are ignored; qsub reads them", number);
        if (!is_directive(line))
            continue;
        if (is_past) {
            words_printf(warnings, "line %zu: #SBATCH lines after the first command are ignored",
                         number);
            break;
        }
        valid = strstr(line, NO_BREAK_SPACE)
                    ? fail(error, RETYPE_SPACES)
                    : split_shell_words(line + strlen(PREFIX), &batch->directives, error);
    }
    free(copy);
    return valid || fail(error, "line %zu: %s", number, error->text);
}

static bool read_directives(struct batch_job *batch, const char *script, struct error *error)
{
    struct words *words = &batch->directives;
    char **operands =
        find_directives(batch, script, error)
            ? options_read(&batch->options, (int)words->count, words->all, true, error)
            : NULL;

    return operands &&
           (!*operands ||
            fail(error, "\"%.64s\" on an #SBATCH line is no option; quote a value with blanks",
                 *operands));
}

/* An option also overrides the one that it excludes. */
static void override(struct options *options, const struct options *with)
{
    static const char *const rivals[][2] = {{"mem", "mem-per-cpu"}, {"requeue", "no-requeue"}};

    for (size_t i = 0; i < options->count; i++) {
        bool is_preemptible = with->values[i];

        for (size_t j = 0; j < 2 * COUNT(rivals); j++)
            is_preemptible |= same(options->rows[i].name, rivals[j / 2][j % 2]) &&
                              given(with, rivals[j / 2][1 - j % 2]);
        if (is_preemptible)
            options->values[i] = with->values[i];
    }
}

static const char *output_path(struct slurm_job *job, const char *user, const char *pattern)
{
    bool is_array = job->spec.array;
    const struct placeholder placeholders[] = {
        {'j', AS_PATTERN, is_array ? "j_%a" : "j"},
        {'J', AS_PATTERN, is_array ? "j_%a" : "j"},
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

static bool read_batch_options(struct slurm_job *job, const struct options *options,
                               const struct submitter *submitter, struct error *error)
{
    struct muster_job_spec *spec = &job->spec;
    const char *output = given_or(options, "output", "slurm-%j.out");
    const char *mode = given_or(options, "open-mode", "truncate");
    struct user_name user = submitter_user(submitter);

    if (!list_has("append,truncate", mode))
        return fail(error, "--open-mode is append or truncate");
    spec->array = given(options, "array");
    spec->output_path = output_path(job, user.text, output);
    spec->error_path = output_path(job, user.text, given_or(options, "error", output));
    spec->join = given(options, "error") ? MUSTER_SEPARATE : MUSTER_INTO_STDOUT;
    spec->appends = same(mode, "append");
    spec->runs_once = given(options, "no-requeue") && !given(options, "requeue");
    spec->watched = given(options, "wait");
    return !spec->array || *spec->array ||
           fail(error, "--array is empty; write indices such as 1-10");
}

/* The heads check the list; this only counts. */
static void add_array_variables(struct words *to, const char *indices)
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

bool batch_job_read(struct batch_job *batch, const char *script, const struct options *command_line,
                    const struct submitter *submitter, const char *name, struct error *error)
{
    struct options *options = &batch->options;

    *options = *command_line;
    if (!read_directives(batch, script, error))
        return false;
    options_read_environment(options, submitter);
    override(options, command_line);
    if (!slurm_job_read(&batch->job, options, submitter, name, error) ||
        !read_batch_options(&batch->job, options, submitter, error))
        return false;
    add_exported_variables(&batch->environment, options, submitter, false);
    add_submit_variables(&batch->environment, submitter);
    if (batch->job.spec.array)
        add_array_variables(&batch->environment, batch->job.spec.array);
    return true;
}
