/* sbatch.c - submit a script. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/user.h"
#include "base/words.h"
#include "cli/command/remote_task.h"
#include "dialect/slurm/layout.h"
#include "dialect/slurm/pattern.h"
#include "dialect/slurm/job_spec.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

static void read_script(struct text *script, const char *wrapped, const char *path)
{
    struct error error;

    if (wrapped && path)
        fatal(EXIT_FAILURE, "Script arguments not permitted with --wrap option");
    if (wrapped)
        text_printf(script, "#!/bin/sh\n%s\n", wrapped);
    else if (path && access(path, R_OK) < 0)
        fatal(EXIT_FAILURE, "Unable to open file %s", path);
    else if (path ? !read_file(path, MUSTER_MAX_SCRIPT_BYTES, script, &error)
                  : !read_all(STDIN_FILENO, MUSTER_MAX_SCRIPT_BYTES, script, &error))
        fatal(EXIT_FAILURE, "%s", error.text);

    /* A script may carry a binary payload after its commands, and that must stay as it is. */
    if (strlen(text_string(script)) == script->size)
        text_to_unix(script);
    if (!starts_with(text_string(script), "#!"))
        fatal(EXIT_FAILURE, "This does not look like a batch script. Begin it with #!/bin/sh");
}

/* Those up to the first command, as the words of one command line. */
static struct words find_directives(const char *script)
{
    struct words words = {0};
    char *copy = copy_string(script);
    bool is_past = false;
    struct error error;
    size_t number = 0;

    words_add(&words, copy_string(program_invocation_short_name));
    for (char *rest = copy, *line; number++, (line = strsep(&rest, "\n"));) {
        line = trim(line);
        is_past |= *line && *line != '#';
        if (starts_with(line, "#PBS") && !is_past)
            complain("warning: line %zu: #PBS lines are ignored; qsub reads them", number);
        if (strncasecmp(line, "#SBATCH", strlen("#SBATCH")) != 0)
            continue;
        if (is_past) {
            complain("warning: line %zu: #SBATCH lines after the first command are ignored",
                     number);
            break;
        }
        if (strstr(line, NO_BREAK_SPACE)
                ? !fail(&error, RETYPE_SPACES)
                : !split_shell_words(line + strlen("#SBATCH"), &words, &error))
            fatal(EXIT_BAD_OPTION, "line %zu: %s", number, error.text);
    }
    free(copy);
    return words;
}

static void add_path(struct setting_list *settings, const struct options *options,
                     const char *attribute, const char *pattern)
{
    bool is_array = given(options, "array");
    struct user_name user = user_name(geteuid());
    const struct placeholder placeholders[] = {
        {'j', AS_PATTERN, is_array ? "j_%a" : "j"},
        {'J', AS_PATTERN, is_array ? "j_%a" : "j"},
        {'A', AS_PATTERN, "j"},
        {'a', is_array ? AS_PATTERN : AS_TEXT, is_array ? "a" : "4294967294"},
        {'N', AS_PATTERN, "N"},
        {'x', AS_TEXT, getenv("SLURM_JOB_NAME")},
        {'u', AS_TEXT, user.text},
        {'s', AS_TEXT, "batch"},
        {'n', AS_NUMBER, "0"},
        {'t', AS_NUMBER, "0"},
        {0}};
    char *directory = working_directory(options);
    char *path = fill_pattern(
        directory, same_ignoring_case(pattern, "none") ? "/dev/null" : pattern, placeholders, true);

    settings_add(settings, attribute, path);
    free(path);
    free(directory);
}

/* The heads check the list; this only counts. */
static void describe_array(struct setting_list *settings, const char *indices)
{
    long long count = 0, least = INT32_MAX, most = 0, step = 1;

    settings_add(settings, "array_indices_submitted", indices);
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
    set_number("SLURM_ARRAY_TASK_COUNT", count);
    set_number("SLURM_ARRAY_TASK_MIN", least);
    set_number("SLURM_ARRAY_TASK_MAX", most);
    set_number("SLURM_ARRAY_TASK_STEP", step);
}

static void describe_batch(struct setting_list *settings, const struct options *options)
{
    const char *output = given_or(options, "output", "slurm-%j.out");
    const char *mode = given_or(options, "open-mode", "truncate");

    if (!list_has("append,truncate", mode))
        fatal(EXIT_BAD_OPTION, "--open-mode is append or truncate");
    add_path(settings, options, "Output_Path", output);
    add_path(settings, options, "Error_Path", given_or(options, "error", output));
    settings_add(settings, "Join_Path", given(options, "error") ? "n" : "oe");
    settings_add(settings, "append_output", same(mode, "append") ? "true" : "false");
    settings_add(settings, "Rerunable",
                 given(options, "no-requeue") && !given(options, "requeue") ? "false" : "true");
    settings_add(settings, "block", given(options, "wait") ? "true" : "false");
    if (given(options, "array"))
        describe_array(settings, given(options, "array"));
}

/* An array's status is the highest of its elements'. */
static void note_exit(void *context, const struct muster_object *job)
{
    int64_t status = number_of(job, "Exit_status", -1);
    int ours = status < 0 || status > 255 ? EXIT_FAILURE : (int)status;
    int *worst = context;

    if (!muster_get(job, "array") && ours > *worst)
        *worst = ours;
}

static int await_end(struct muster *muster)
{
    char *id = copy_string(muster_job_id(muster));
    struct muster_filter all = {.history = true, .brief = true, .elements = true};
    int worst = 0;

    fflush(stdout);
    be_patient(muster);
    require(muster, muster_await(muster, id, "F", NULL, NULL));
    require(muster, muster_list(muster, MUSTER_JOB, id, &all, note_exit, &worst));
    free(id);
    return worst;
}

static int submit(struct muster *muster, const struct options *options, const struct text *script,
                  char **operands)
{
    struct setting_list settings = {0};
    struct error error;

    describe_job(&settings, options,
                 *operands                ? basename(*operands)
                 : given(options, "wrap") ? "wrap"
                                          : "sbatch");
    describe_batch(&settings, options);
    if (!may_prioritize(muster, &settings, &error))
        fatal(EXIT_FAILURE, "Batch job submission failed: Invalid --nice value: %s", error.text);

    struct words environment = exported_environment(options);
    struct muster_program program = {script->data, script->size,
                                     (const char *const *)(*operands ? operands + 1 : NULL),
                                     (const char *const *)environment.all};
    int status = report(muster, muster_submit(muster, &program, settings.all, settings.count));

    if (status == 0 && !given(options, "quiet"))
        printf("%s%s\n", given(options, "parsable") ? "" : "Submitted batch job ",
               slurm_id(muster_job_id(muster)).text);
    words_free(&environment);
    settings_free(&settings);
    return status == 0 && given(options, "wait") ? await_end(muster) : status;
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

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options = job_options();
    char **operands = options_read(&options, argc, argv, true);
    struct options command_line = options;
    struct text script = {0};

    read_script(&script, given(&options, "wrap"), *operands);

    struct words directives = find_directives(given(&options, "wrap") ? "" : text_string(&script));
    const char *stray = *options_read(&options, (int)directives.count, directives.all, true);

    if (stray)
        fatal(EXIT_BAD_OPTION,
              "\"%.64s\" on an #SBATCH line is no option; quote a value with blanks", stray);
    options_read_environment(&options, "SBATCH");
    override(&options, &command_line);

    int status = submit(muster, &options, &script, operands);

    words_free(&directives);
    text_free(&script);
    return status;
}

const struct command sbatch = {
    "sbatch",
    "usage: sbatch [OPTION...] [SCRIPT [ARGUMENT...] | --wrap COMMAND]\n"
    "Options may also stand on #SBATCH lines at the top of the script.\n"
    "  -J NAME  -p PARTITION  -A ACCOUNT  -t [DAYS-]H:M:S  --comment TEXT  --nice[=N]\n"
    "  -N NODES  -n TASKS  -c CPUS_PER_TASK  --ntasks-per-node N  --exclusive\n"
    "  --mem SIZE  --mem-per-cpu SIZE  --gres gpu:N  -G GPUS  --gpus-per-node N  -L LICENCE:N\n"
    "  -C FEATURE&...  -w NODES  -x NODES\n"
    "  -o FILE  -e FILE  with %j %A %a %x %u %N  --open-mode append|truncate\n"
    "  -D DIRECTORY  --export ALL|NONE|A,B=1\n"
    "  -a 1-100:2%10  -d afterok:7  --begin now+1hour  -H  --no-requeue\n"
    "  --signal [B:]USR1@60  --mail-type BEGIN,END,FAIL  --mail-user ADDRESS\n"
    "  --parsable  -Q  -W (wait for it, and exit as it does)\n"
    "example: sbatch -N 2 --ntasks-per-node 4 -t 1:00:00 job.sh\n",
    run,
};
