#include "dialect/slurm/foreign_directives.h"

#include <stdlib.h>

#include "base/alloc.h"

struct translation {
    struct words *to;
    struct findings *findings;
    size_t line;
    int64_t nodes, ncpus, mpiprocs, ppn; /* that -l has named */
};

static void ignore(const struct translation *translation, const char *what)
{
    words_printf(&translation->findings->warnings,
                 "line %zu: %.64s is ignored; write it as an #SBATCH line", translation->line,
                 what);
}

static void take_resource(struct translation *translation, char *value)
{
    static const char *const options[][2] = {{"walltime", "time"},
                                             {"cput", "time"},
                                             {"mem", "mem"},
                                             {"file", "tmp"},
                                             {"gpus", "gpus-per-node"},
                                             {"ngpus", "gpus-per-node"},
                                             {"naccelerators", "gpus-per-node"},
                                             {"proc", "constraint"},
                                             {"nice", "nice"}};
    const char *name = strsep(&value, "=");
    int64_t count = value ? strtol(value, NULL, 10) : 0;
    int64_t *counter = list_has("nodes,select", name) ? &translation->nodes
                       : same(name, "ncpus")          ? &translation->ncpus
                       : same(name, "mpiprocs")       ? &translation->mpiprocs
                       : same(name, "ppn")            ? &translation->ppn
                                                      : NULL;

    if (counter && count > 0 && count <= INT32_MAX) {
        *counter = count;
        return;
    }
    ARRAY_EACH (option, options) {
        if (value && same(name, (*option)[0])) {
            bool is_size = list_has("mem,file", name) && strpbrk(value, "kmgtKMGT");

            words_printf(translation->to, "--%s=%.*s", (*option)[1],
                         (int)strcspn(value, is_size ? "bB" : ""), value);
            return;
        }
    }
    ignore(translation, name);
}

static void take_resources(struct translation *translation, char *list)
{
    struct words *to = translation->to;

    for (char *item; (item = strsep(&list, ","));)
        for (bool is_time = strstr(item, "time=") || strstr(item, "cput="); item;)
            take_resource(translation, strsep(&item, is_time ? "" : ":+"));
    if (translation->nodes)
        words_printf(to, "--nodes=%d", (int)translation->nodes);
    if (translation->ppn)
        words_printf(to, "--ntasks=%lld",
                     (long long)translation->ppn * (translation->nodes ? translation->nodes : 1));
    if (translation->ncpus)
        words_printf(to, "--mincpus=%d", (int)translation->ncpus);
    if (translation->mpiprocs)
        words_printf(to, "--ntasks-per-node=%d", (int)translation->mpiprocs);
    if (translation->mpiprocs && translation->ncpus &&
        translation->ncpus % translation->mpiprocs == 0)
        words_printf(to, "--cpus-per-task=%d", (int)(translation->ncpus / translation->mpiprocs));
}

static void take_mail_points(struct translation *translation, char *letters)
{
    words_printf(translation->to, "--mail-type=%s%s%s%s", strchr(letters, 'a') ? "FAIL," : "",
                 strchr(letters, 'b') ? "BEGIN," : "", strchr(letters, 'e') ? "END" : "",
                 strpbrk(letters, "abe") ? "" : "NONE");
}

static void take_attribute(struct translation *translation, char *setting)
{
    if (starts_with(setting, "depend="))
        words_printf(translation->to, "--dependency=%s", setting + strlen("depend="));
    else
        ignore(translation, setting);
}

static void take_hosts(struct translation *translation, char *names)
{
    for (char *blank; (blank = strchr(names, ' '));)
        *blank = ',';
    words_printf(translation->to, "--nodelist=%s", names);
}

static const struct foreign_option {
    const char *directive;
    char letter;
    const char *option, *unit; /* it takes a value if `option` ends with '=' or ',' */
    void (*take)(struct translation *translation, char *value);
} foreign_options[] = {
    {"#PBS", 'a', "--begin="},
    {"#PBS", 'A', "--account="},
    {"#PBS", 'e', "--error="},
    {"#PBS", 'o', "--output="},
    {"#PBS", 'h', "--hold"},
    {"#PBS", 'J', "--array="},
    {"#PBS", 't', "--array="},
    {"#PBS", 'M', "--mail-user="},
    {"#PBS", 'N', "--job-name="},
    {"#PBS", 'p', "--nice="},
    {"#PBS", 'q', "--partition="},
    {"#PBS", 'v', "--export=ALL,"},
    {"#PBS", 'V', "--export=ALL"},
    {"#PBS", 'l', .take = take_resources},
    {"#PBS", 'm', .take = take_mail_points},
    {"#PBS", 'W', .take = take_attribute},
    {"#BSUB", 'e', "--error="},
    {"#BSUB", 'o', "--output="},
    {"#BSUB", 'J', "--job-name="},
    {"#BSUB", 'M', "--mem-per-cpu=", "K"},
    {"#BSUB", 'n', "--ntasks="},
    {"#BSUB", 'q', "--partition="},
    {"#BSUB", 'W', "--time="},
    {"#BSUB", 'x', "--exclusive"},
    {"#BSUB", 'm', .take = take_hosts},
};

/* Returns the next word to read. */
static char **take_option(struct translation *translation, const char *directive, char **word)
{
    ARRAY_EACH (row, foreign_options) {
        if (!same(row->directive, directive) || **word != '-' || (*word)[1] != row->letter)
            continue;

        bool has_value = row->take || strchr("=,", row->option[strlen(row->option) - 1]);
        char *value = has_value && !(*word)[2] && word[1] ? *++word : *word + 2;

        if (row->take)
            row->take(translation, value);
        else
            words_printf(translation->to, "%s%s%s", row->option, value, row->unit ? row->unit : "");
        return word + 1;
    }
    ignore(translation, *word);
    return word + 1 + (word[1] && *word[1] != '-');
}

void translate_directive(const char *line, size_t number, struct words *to,
                         struct findings *findings)
{
    const char *directive = starts_with(line, "#PBS")    ? "#PBS"
                            : starts_with(line, "#BSUB") ? "#BSUB"
                                                         : NULL;
    struct translation translation = {to, findings, number};
    struct words words = {0};
    struct error unused;

    if (directive && !split_shell_words(line + strlen(directive), &words, &unused))
        ignore(&translation, "a line with an open quote");
    else
        for (char **word = words.all; word && *word;)
            word = take_option(&translation, directive, word);
    words_free(&words);
}
