/* policy_text.c - an imported site as a file for `muster apply`. */

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/tree.h"
#include "base/units.h"
#include "import/site.h"
#include "replay/replay.h"

enum {
    LINE_WIDTH = 96,
    MAX_LISTED = 30 /* in the summary */
};

/* In the order in which they are set: each may name those before it. */
static const struct kind_word {
    enum muster_kind kind;
    const char *word;
} kinds[] = {{MUSTER_RESOURCE, "resource"},
             {MUSTER_NODE, "node"},
             {MUSTER_QOS, "qos"},
             {MUSTER_ACCOUNT, "account"},
             {MUSTER_ASSOCIATION, "association"},
             {MUSTER_USER, "user"},
             {MUSTER_QUEUE, "queue"},
             {MUSTER_SERVER, "server"},
             {MUSTER_FILTER, "filter"}};

static const struct kind_word *kind_of(const struct policy_line *line)
{
    const struct kind_word *row = kinds;

    while (row->kind != line->kind)
        row++;
    return row;
}

/* Objects of one kind name each other too, so those are all created before any is set. */
static size_t section_of(const struct policy_line *line)
{
    size_t kind = (size_t)(kind_of(line) - kinds);
    bool comes_first =
        line->kind == MUSTER_RESOURCE || (!line->setting.name && line->kind != MUSTER_NODE);

    return line->action == MUSTER_DELETE ? 2 * COUNT(kinds)
           : comes_first                 ? kind
                                         : COUNT(kinds) + kind;
}

static int by_section(const void *left, const void *right)
{
    const struct policy_line *a = left;
    const struct policy_line *b = right;

    return section_of(a) != section_of(b) ? COMPARE(section_of(a), section_of(b))
                                          : COMPARE(a->number, b->number);
}

static bool check_spelling(const struct policy_line *line, struct error *error)
{
    const char *value = line->setting.name ? line->setting.value : "";
    const char *attribute = line->setting.name ? line->setting.name : "";

    if (!is_printable(line->name) ||
        strpbrk(line->name, line->kind == MUSTER_NODE ? " ;#'\"\\=" : " ;#'\"\\=,["))
        return fail(error, "\"%.64s\" cannot be a name here; rename it", line->name);
    if (!is_printable(value) || (strchr(value, '"') && strchr(value, '\'')) ||
        strstr(value, NO_BREAK_SPACE) || strpbrk(attribute, " ;#'\"\\=,"))
        return fail(error, "it has characters that qmgr cannot quote; set it without them");
    return !line->setting.name || *value || line->setting.operation == MUSTER_UNSET ||
           fail(error, "it has no value");
}

/* Of a list of nodes, the first stands for all. */
static bool try_line(struct replay *cluster, const struct policy_line *line, struct error *error)
{
    struct muster_step step = {line->action, line->kind, line->name, &line->setting,
                               line->setting.name != NULL};
    struct text names = {0};
    bool ok = check_spelling(line, error) &&
              (line->kind != MUSTER_NODE || hostlist_expand(line->name, &names, error));

    if (line->kind == MUSTER_NODE)
        step.name = text_string(&names);
    ok = ok && replay_configure(cluster, &step, error);
    text_free(&names);
    return ok;
}

void try_policy(struct old_site *site)
{
    struct replay *cluster = replay_new(0, 0, 0);
    struct error error;

    if (site->line_count)
        qsort(site->lines, site->line_count, sizeof *site->lines, by_section);
    for (size_t i = 0; i < site->line_count; i++) {
        struct policy_line *line = &site->lines[i];

        line->is_refused = !try_line(cluster, line, &error);
        if (line->is_refused)
            mark_not_carried(line->source, "%s", error.text);
    }
    replay_free(cluster);
}

/* The lines for one object, as one directive. */
struct printed_directive {
    const struct policy_line *first;
    struct text settings;
    struct words names; /* of nodes that are alike */
};

static bool continues(const struct policy_line *line, const struct policy_line *first)
{
    return section_of(line) == section_of(first) && same(line->name, first->name) &&
           line->setting.operation != MUSTER_UNSET && first->setting.operation != MUSTER_UNSET;
}

static void add_setting_text(struct text *to, const struct muster_setting *setting)
{
    static const char *const signs[] = {
        [MUSTER_SET] = "=", [MUSTER_ADD] = "+=", [MUSTER_SUBTRACT] = "-="};
    const char *quote = !strpbrk(setting->value, " ,;#['\"\\") ? ""
                        : strchr(setting->value, '"')          ? "'"
                                                               : "\"";

    text_separate(to, ", \\\n    ");
    if (setting->operation == MUSTER_UNSET)
        text_printf(to, "%s", setting->name);
    else
        text_printf(to, "%s %s %s%s%s", setting->name, signs[setting->operation], quote,
                    setting->value, quote);
}

/* Moves *next past the lines that it takes. */
static struct printed_directive next_directive(const struct old_site *site, size_t *next)
{
    struct printed_directive directive = {0};
    struct text names = {0};

    for (; *next < site->line_count; ++*next) {
        const struct policy_line *line = &site->lines[*next];

        if (line->is_refused)
            continue;
        if (directive.first && !continues(line, directive.first))
            break;
        directive.first = directive.first ? directive.first : line;
        if (line->setting.name)
            add_setting_text(&directive.settings, &line->setting);
    }
    if (directive.first && directive.first->kind == MUSTER_NODE)
        hostlist_expand(directive.first->name, &names, &(struct error){0});
    EACH_WORD (name, text_bytes(&names))
        words_add(&directive.names, copy_string(name));
    text_free(&names);
    return directive;
}

static void print_directive(FILE *to, const struct printed_directive *directive)
{
    static const char *const verbs[] = {
        [MUSTER_CHANGE] = "set", [MUSTER_CREATE] = "create", [MUSTER_DELETE] = "delete"};
    const struct policy_line *line = directive->first;
    const char *settings = text_string(&directive->settings);
    struct text names = {0};

    hostlist_compress(&names, directive->names.all, directive->names.count);
    text_printf(&names, "%s", names.size ? "" : line->name);
    fprintf(to, "%s %s%s%s%s%s\n",
            line->setting.operation == MUSTER_UNSET ? "unset" : verbs[line->action],
            kind_of(line)->word, names.size ? " " : "", text_string(&names),
            strchr(settings, '\n') ? " \\\n    "
            : *settings            ? " "
                                   : "",
            settings);
    text_free(&names);
}

static size_t print_directives(FILE *to, const struct old_site *site)
{
    size_t next = 0, steps = 0;

    for (struct printed_directive last = next_directive(site, &next), following; last.first;
         last = following) {
        /* Nodes that are alike share a directive. */
        while ((following = next_directive(site, &next)).names.count && last.names.count &&
               last.names.count + following.names.count <= MAX_HOSTS &&
               same(text_string(&last.settings), text_string(&following.settings))) {
            for (size_t i = 0; i < following.names.count; i++)
                words_add(&last.names, copy_string(following.names.all[i]));
            words_free(&following.names);
            text_free(&following.settings);
        }
        print_directive(to, &last);
        if (!following.first || section_of(following.first) != section_of(last.first))
            fputc('\n', to);
        steps += last.names.count ? last.names.count : 1;
        words_free(&last.names);
        text_free(&last.settings);
    }
    return steps;
}

/* A backslash at its end would make the next line a part of the comment. */
static void print_line(FILE *to, const char *prefix, char *text)
{
    fprintf(to, "%s%s%s\n", prefix, make_printable(text),
            *text && text[strlen(text) - 1] == '\\' ? "." : "");
    free(text);
}

static char *spelling_of(const struct old_setting *setting)
{
    return format_string("%s%s%.200s", setting->key, *setting->value ? "=" : "", setting->value);
}

static size_t count_with_fate(const struct old_site *site, enum setting_fate fate)
{
    size_t count = 0;

    for (size_t i = 0; i < site->setting_count; i++)
        count += site->settings[i]->fate == fate;
    return count;
}

static void print_not_carried(FILE *to, const struct old_site *site, const char *prefix,
                              size_t most)
{
    for (size_t i = 0; i < site->setting_count && most > 0; i++) {
        const struct old_setting *setting = site->settings[i];

        if (setting->fate != NOT_CARRIED)
            continue;

        char *spelling = spelling_of(setting);

        print_line(to, prefix, format_string("%s: %s", setting->place, spelling));
        print_line(to, prefix, format_string("    %s", setting->note));
        free(spelling);
        most--;
    }
}

static int by_note(const void *left, const void *right)
{
    const struct old_setting *a = *(const struct old_setting *const *)left;
    const struct old_setting *b = *(const struct old_setting *const *)right;
    int order = strcmp(a->note, b->note);

    return order ? order : strcmp(a->key, b->key);
}

/* Each reason once, with the keys that it is for. */
static void print_needless(FILE *to, const struct old_site *site)
{
    const struct old_setting **needless = NULL;
    struct text keys = {0};
    size_t count = 0;

    for (size_t i = 0; i < site->setting_count; i++)
        if (site->settings[i]->fate == NEEDLESS)
            APPEND(needless, count, site->settings[i]);
    if (count)
        qsort(needless, count, sizeof(struct old_setting *), by_note);
    for (size_t i = 0; i < count; i++) {
        bool is_first = i == 0 || !same(needless[i - 1]->note, needless[i]->note);
        bool is_last = i + 1 == count || !same(needless[i + 1]->note, needless[i]->note);

        if (is_first)
            print_line(to, "#   ", format_string("%s:", needless[i]->note));
        if (is_first || !same(needless[i - 1]->key, needless[i]->key))
            text_printf(&keys, " %s", needless[i]->key);
        if (keys.size && (is_last || keys.size > LINE_WIDTH - 32))
            print_line(to, "#      ", text_take(&keys));
    }
    free(needless);
}

size_t print_policy(FILE *to, const struct old_site *site, const char *scheduler)
{
    char *node_config = copy_string(text_string(&site->node_config));

    fprintf(to, "# A policy for `muster apply`, imported from %s.\n", scheduler);
    if (count_with_fate(site, NOT_CARRIED))
        fputs("#\n# NOT CARRIED, or not in full:\n", to);
    print_not_carried(to, site, "#   ", SIZE_MAX);
    if (*node_config)
        fputs("#\n# For each node's muster.conf, under [node]:\n", to);
    for (char *rest = node_config; *rest;)
        print_line(to, "#   ", copy_string(strsep(&rest, "\n")));
    fputc('\n', to);
    free(node_config);

    size_t steps = print_directives(to, site);

    if (count_with_fate(site, NEEDLESS))
        fputs("# Needless here, since\n", to);
    print_needless(to, site);
    return steps;
}

void print_summary(FILE *to, const struct old_site *site)
{
    size_t left = count_with_fate(site, NOT_CARRIED);

    fprintf(
        to,
        "Of %zu settings, %zu are carried over, %zu are needless here, and %zu %s not carried%s\n",
        site->setting_count, count_with_fate(site, CARRIED), count_with_fate(site, NEEDLESS), left,
        left == 1 ? "is" : "are", left ? ":" : ".");
    print_not_carried(to, site, "  ", MAX_LISTED);
    if (left > MAX_LISTED)
        fprintf(to, "  The top of the policy lists the other %zu.\n", left - MAX_LISTED);
}
