#include "dialect/slurm/foreign_directives.h"

#include <stdlib.h>

#include "base/alloc.h"

struct foreign_line {
    struct words *to;
    struct findings *findings;
    size_t line;
    int64_t nodes, ncpus, mpiprocs, ppn; /* that -l has named */
};

static void ignore(const struct foreign_line *foreign, const char *what)
{
    words_printf(&foreign->findings->warnings,
                 "line %zu: %.64s is ignored; write it as an #SBATCH line", foreign->line, what);
}

static void take_resource(struct foreign_line *foreign, char *value)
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
    int64_t *counter = list_has("nodes,select", name) ? &foreign->nodes
                       : same(name, "ncpus")          ? &foreign->ncpus
                       : same(name, "mpiprocs")       ? &foreign->mpiprocs
                       : same(name, "ppn")            ? &foreign->ppn
                                                      : NULL;

    if (counter && count > 0 && count <= INT32_MAX) {
        *counter = count;
        return;
    }
    ARRAY_EACH (option, options) {
        if (value && same(name, (*option)[0])) {
            bool is_size = list_has("mem,file", name) && strpbrk(value, "kmgtKMGT");

            words_printf(foreign->to, "--%s=%.*s", (*option)[1],
                         (int)strcspn(value, is_size ? "bB" : ""), value);
            return;
        }
    }
    ignore(foreign, name);
}

static void take_resources(struct foreign_line *foreign, char *list)
{
    struct words *to = foreign->to;

    for (char *item; (item = strsep(&list, ","));)
        for (bool is_time = strstr(item, "time=") || strstr(item, "cput="); item;)
            take_resource(foreign, strsep(&item, is_time ? "" : ":+"));
    if (foreign->nodes)
        words_printf(to, "--nodes=%d", (int)foreign->nodes);
    if (foreign->ppn)
        words_printf(to, "--ntasks=%lld",
                     (long long)foreign->ppn * (foreign->nodes ? foreign->nodes : 1));
    if (foreign->ncpus)
        words_printf(to, "--mincpus=%d", (int)foreign->ncpus);
    if (foreign->mpiprocs)
        words_printf(to, "--ntasks-per-node=%d", (int)foreign->mpiprocs);
    if (foreign->mpiprocs && foreign->ncpus && foreign->ncpus % foreign->mpiprocs == 0)
        words_printf(to, "--cpus-per-task=%d", (int)(foreign->ncpus / foreign->mpiprocs));
}

static void take_mail_points(struct foreign_line *foreign, char *letters)
{
    words_printf(foreign->to, "--mail-type=%s%s%s%s", strchr(letters, 'a') ? "FAIL," : "",
                 strchr(letters, 'b') ? "BEGIN," : "", strchr(letters, 'e') ? "END" : "",
                 strpbrk(letters, "abe") ? "" : "NONE");
}

static void take_attribute(struct foreign_line *foreign, char *setting)
{
    if (starts_with(setting, "depend="))
        words_printf(foreign->to, "--dependency=%s", setting + strlen("depend="));
    else
        ignore(foreign, setting);
}

static void take_hosts(struct foreign_line *foreign, char *names)
{
    for (char *blank; (blank = strchr(names, ' '));)
        *blank = ',';
    words_printf(foreign->to, "--nodelist=%s", names);
}

static const struct foreign_option {
    const char *directive;
    char letter;
    const char *option, *unit; /* it takes a value if `option` ends with '=' or ',' */
    void (*take)(struct foreign_line *foreign, char *value);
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
static char **take_option(struct foreign_line *foreign, const char *directive, char **word)
{
    ARRAY_EACH (row, foreign_options) {
        if (!same(row->directive, directive) || **word != '-' || (*word)[1] != row->letter)
            continue;

        bool has_value = row->take || strchr("=,", row->option[strlen(row->option) - 1]);
        char *value = has_value && !(*word)[2] && word[1] ? *++word : *word + 2;

        if (row->take)
            row->take(foreign, value);
        else
            words_printf(foreign->to, "%s%s%s", row->option, value, row->unit ? row->unit : "");
        return word + 1;
    }
    ignore(foreign, *word);
    return word + 1 + (word[1] && *word[1] != '-');
}

void translate_directive(const char *line, size_t number, struct words *to,
                         struct findings *findings)
{
    const char *directive = starts_with(line, "#PBS")    ? "#PBS"
                            : starts_with(line, "#BSUB") ? "#BSUB"
                                                         : NULL;
    struct foreign_line foreign = {to, findings, number};
    struct words words = {0};
    struct error unused;

    if (directive && !split_shell_words(line + strlen(directive), &words, &unused))
        ignore(&foreign, "a line with an open quote");
    else
        for (char **word = words.all; word && *word;)
            word = take_option(&foreign, directive, word);
    words_free(&words);
}
