#include "dialect/slurm/job_spec.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/user.h"
#include "dialect/slurm/layout.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

#define PLACEMENT "muster places and pins a job as a whole"

static const struct option_row rows[] = {
    {"job-name", 'J', VALUE},
    {"partition", 'p', VALUE},
    {"account", 'A', VALUE},
    {"time", 't', VALUE},
    {"nodes", 'N', VALUE},
    {"ntasks", 'n', VALUE},
    {"cpus-per-task", 'c', VALUE},
    {"ntasks-per-node", 0, VALUE},
    {"tasks-per-node", 0, VALUE, .same_as = "ntasks-per-node"},
    {"mem", 0, VALUE},
    {"mem-per-cpu", 0, VALUE},
    {"gres", 0, VALUE},
    {"gpus", 'G', VALUE},
    {"gpus-per-node", 0, VALUE},
    {"gpus-per-task", 0, VALUE},
    {"constraint", 'C', VALUE},
    {"licenses", 'L', VALUE},
    {"nodelist", 'w', VALUE},
    {"exclude", 'x', VALUE},
    {"exclusive", 0, FLAG},
    {"chdir", 'D', VALUE},
    {"dependency", 'd', VALUE},
    {"begin", 'b', VALUE},
    {"hold", 'H', FLAG},
    {"nice", 0, optional_argument},
    {"signal", 0, VALUE},
    {"mail-type", 0, VALUE},
    {"mail-user", 0, VALUE},
    {"comment", 0, VALUE},
    {"wckey", 0, VALUE},
    {"quiet", 'Q', FLAG},
    {"export", 0, VALUE, "sbatch,srun"},
    {"output", 'o', VALUE, "sbatch,srun"},
    {"error", 'e', VALUE, "sbatch,srun"},
    {"open-mode", 0, VALUE, "sbatch,srun"},
    {"array", 'a', VALUE, "sbatch"},
    {"wrap", 0, VALUE, "sbatch"},
    {"parsable", 0, FLAG, "sbatch"},
    {"wait", 'W', FLAG, "sbatch"},
    {"requeue", 0, FLAG, "sbatch"},
    {"no-requeue", 0, FLAG, "sbatch"},
    {"jobid", 0, VALUE, "srun"},
    {"label", 'l', FLAG, "srun"},
    {"unbuffered", 'u', FLAG, "srun"},
    {"pty", 0, FLAG, "srun"},
    {"overlap", 0, FLAG, "srun"},
    {"exact", 0, FLAG, "srun"},
    {"mpi", 0, VALUE, "srun"},
    {"kill-on-bad-exit", 'K', optional_argument, "srun"},
    {"wait", 'W', VALUE, "srun", "srun waits for all its tasks"},
    {"cpu-bind", 0, VALUE, "srun", PLACEMENT},
    {"distribution", 'm', VALUE, NULL, PLACEMENT},
    {"hint", 0, VALUE, NULL, PLACEMENT},
    {"threads-per-core", 0, VALUE, NULL, PLACEMENT},
    {"ntasks-per-core", 0, VALUE, NULL, PLACEMENT},
    {"qos", 'q', VALUE, NULL, "limits and priority belong to partitions"},
    {"time-min", 0, VALUE, NULL, "a job gets all of its --time"},
    {"get-user-env", 0, optional_argument, "sbatch", "begin the script with #!/bin/bash -l"},
    {"verbose", 'v', FLAG, NULL, "muster why JOB says more"},
};

struct options job_options(void)
{
    return OPTIONS(rows);
}

void settings_add(struct setting_list *settings, const char *name, const char *value)
{
    char *copies[] = {copy_string(name), copy_string(value)};

    APPEND(settings->all, settings->count, ((struct muster_setting){copies[0], copies[1]}));
    ARRAY_EACH (copy, copies)
        words_add(&settings->strings, *copy);
}

void settings_free(struct setting_list *settings)
{
    words_free(&settings->strings);
    free(settings->all);
}

void add_time_limit(struct setting_list *settings, const char *text)
{
    int64_t seconds = parse_time_limit("time", text);

    if (seconds)
        settings_add(settings, "Resource_List.walltime", show_integer(seconds).text);
}

void add_dependency(struct setting_list *settings, const char *text)
{
    struct text ours = {0};

    if (strpbrk(text, "?+") || strstr(text, "singleton") || strstr(text, "aftercorr"))
        fatal(EXIT_BAD_OPTION, "--dependency: singleton, aftercorr, +MINUTES and ? are not "
                               "supported; use after, afterok, afternotok or afterany");
    for (const char *c = text; *c;) {
        size_t length = strcspn(c, ":,");
        char *part = must(strndup(c, length));
        char *id = muster_id(part);
        bool is_bare = (c == text || c[-1] == ',') && *c >= '0' && *c <= '9';

        text_printf(&ours, "%s%s%.1s", is_bare ? "afterany:" : "", id, c + length);
        c += length + (c[length] != '\0');
        free(id);
        free(part);
    }
    settings_add(settings, "depend", text_string(&ours));
    text_free(&ours);
}

void add_begin(struct setting_list *settings, const char *text)
{
    settings_add(settings, "Execution_Time", show_integer(parse_moment("begin", text, true)).text);
}

static void add_mail_type(struct setting_list *settings, const char *text)
{
    static const char *const points[][2] = {{"NONE", ""},  {"BEGIN", "b"}, {"END", "e"},
                                            {"FAIL", "f"}, {"ALL", "bef"}, {"ARRAY_TASKS", "j"}};
    char letters[8] = "";

    EACH_ITEM (type, text) {
        size_t i = 0;

        while (i < COUNT(points) && !same_ignoring_case(points[i][0], type.text))
            i++;
        if (i == COUNT(points))
            complain("warning: --mail-type=%s is ignored; there are BEGIN, END, FAIL, ALL and "
                     "ARRAY_TASKS",
                     type.text);
        for (const char *c = i < COUNT(points) ? points[i][1] : ""; *c; c++)
            if (!strchr(letters, *c))
                letters[strlen(letters)] = *c;
    }
    settings_add(settings, "Mail_Points", *letters ? letters : "n");
}

static void add_licences(struct setting_list *settings, const char *text)
{
    EACH_ITEM (licence, text) {
        char *count = licence.text;
        char *name = format_string("Resource_List.%s", strsep(&count, ":"));

        settings_add(settings, name, count ? count : "1");
        free(name);
    }
}

/* "[B:]SIGNAL[@SECONDS]". The starter makes a moment of it. */
static void note_warning(const struct options *options)
{
    char *copy = copy_string(given_or(options, "signal", ""));
    bool is_for_script = strncasecmp(copy, "B:", 2) == 0;
    char *lead = copy + (is_for_script ? 2 : 0);
    const char *signal = strsep(&lead, "@");
    int64_t limit_s = parse_time_limit("time", given_or(options, "time", "0"));
    struct error error;
    int64_t lead_s = 60;

    if (lead && !parse_integer(lead, 0, UINT16_MAX, &lead_s, &error))
        fatal(EXIT_BAD_OPTION, "--signal: %s", error.text);
    if (*signal && !limit_s)
        complain("warning: --signal is ignored without --time");
    if (*signal && limit_s) {
        set_number(is_for_script ? "SLURM_WARN_SCRIPT" : "SLURM_WARN_STEPS",
                   parse_signal_name("--signal", signal));
        set_number("SLURM_WARN_AFTER", MAX(limit_s - lead_s, 1));
    }
    free(copy);
}

/* Those of the job that this command may be running in are not the new job's. */
static void forget_own_job(void)
{
    for (char **variable = environ; *variable;) {
        char *name = must(strndup(*variable, strcspn(*variable, "=")));

        if (!starts_with(name, "SLURM") || same(name, "SLURM_CONF") || !getenv(name) ||
            unsetenv(name) < 0)
            variable++;
        free(name);
    }
}

static void set_variables(const struct options *options, const char *name)
{
    static const char *const copied[][2] = {{"SLURM_CPUS_PER_TASK", "cpus-per-task"},
                                            {"SLURM_JOB_ACCOUNT", "account"},
                                            {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"},
                                            {"SLURM_GPUS", "gpus"}};
    static const char *const sizes[][2] = {{"SLURM_MEM_PER_NODE", "mem"},
                                           {"SLURM_MEM_PER_CPU", "mem-per-cpu"}};
    char *here = get_current_dir_name();
    char host[256] = "";

    forget_own_job();
    gethostname(host, sizeof host - 1);
    setenv("SLURM_SUBMIT_HOST", host, true);
    setenv("SLURM_SUBMIT_DIR", here ? here : "/", true);
    setenv("SLURM_JOB_NAME", name, true);
    setenv("SLURM_JOB_USER", user_name(geteuid()).text, true);
    for (size_t i = 0; i < COUNT(copied); i++)
        if (given(options, copied[i][1]))
            setenv(copied[i][0], given(options, copied[i][1]), true);
    for (size_t i = 0; i < COUNT(sizes); i++)
        if (given(options, sizes[i][1]))
            set_number(sizes[i][0], parse_memory(sizes[i][1], given(options, sizes[i][1])) / MIB);
    note_warning(options);
    free(here);
}

char *working_directory(const struct options *options)
{
    char *here = get_current_dir_name();
    const char *there = given(options, "chdir");

    if (!here)
        fatal(EXIT_FAILURE, "cannot tell the current directory: %m");
    if (there)
        replace_string(&here, path_in(here, there).text);
    return here;
}

void describe_job(struct setting_list *settings, const struct options *options, const char *name)
{
    static const struct {
        const char *option, *attribute;
        void (*add)(struct setting_list *settings, const char *text);
    } translations[] = {{"partition", "queue"},
                        {"account", "Account_Name"},
                        {"mail-user", "Mail_Users"},
                        {"comment", "remark"},
                        {"wckey", "project"},
                        {"time", NULL, add_time_limit},
                        {"dependency", NULL, add_dependency},
                        {"begin", NULL, add_begin},
                        {"nice", NULL, add_nice},
                        {"licenses", NULL, add_licences}};
    char *directory = working_directory(options);

    name = given_or(options, "job-name", name);
    settings_add(settings, "Job_Name", name);
    settings_add(settings, "directory", directory);
    settings_add(settings, "starter", "muster-slurm");
    settings_add(settings, "Hold_Types", given(options, "hold") ? "u" : "n");
    add_mail_type(settings, given_or(options, "mail-type", ""));
    ARRAY_EACH (row, translations) {
        const char *text = given(options, row->option);

        if (text && row->add)
            row->add(settings, text);
        else if (text)
            settings_add(settings, row->attribute, text);
    }

    mode_t mask = umask(0);
    char *octal = format_string("%03o", mask);

    umask(mask);
    settings_add(settings, "umask", octal);
    set_variables(options, name);
    add_chunks(settings, options);
    free(octal);
    free(directory);
}

struct words exported_environment(const struct options *options)
{
    char *list = copy_string(given_or(options, "export", "ALL"));
    struct words named = {0}, environment = {0};
    bool is_all = false;

    for (char *rest = list; rest;) {
        char *value = cut_unquoted(&rest, ",");
        const char *name = strsep(&value, "=");

        is_all |= !value && same_ignoring_case(name, "ALL");
        if (value || getenv(name))
            words_add(&named, format_string("%s=%s", name, value ? unquote(value) : getenv(name)));
    }

    /* A request id would turn the job's own submissions into retries of this one. */
    for (char **variable = environ; *variable; variable++)
        if ((is_all || starts_with(*variable, "SLURM")) && strchr(*variable, '=') &&
            !starts_with(*variable, "MUSTER_REQUEST_ID="))
            words_add(&environment, copy_string(*variable));
    for (size_t i = 0; i < named.count; i++)
        words_add(&environment, copy_string(named.all[i]));
    words_free(&named);
    free(list);
    return environment;
}

int64_t given_nodes(const struct options *options)
{
    char *copy = copy_string(given_or(options, "nodes", ""));
    char *most = copy;
    struct error error;
    int64_t least = 0, unused;

    if (given(options, "nodes") &&
        (!parse_integer(strsep(&most, "-"), 1, MAX_CPUS, &least, &error) ||
         (most && !parse_integer(most, least, MAX_CPUS, &unused, &error))))
        fatal(EXIT_BAD_OPTION, "--nodes: %s", error.text);
    free(copy);
    return least;
}
