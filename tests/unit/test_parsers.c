#include "unit/world.h"

#include "base/words.h"
#include "cli/qmgr/directive.h"
#include "dialect/pbs/submission.h"
#include "net/config.h"

#include <unistd.h>

struct example {
    const char *input;
    const char *expected; /* the whole result, or after a '!' a part of the error */
};

static void check_examples(const struct example *rows, size_t count,
                           bool (*read)(const char *, struct text *, struct error *))
{
    for (size_t i = 0; i < count; i++) {
        struct text result = {0};
        struct error error;

        bool ok = read(rows[i].input, &result, &error);

        if (!ok && *rows[i].expected == '!')
            assert_mentions(error.text, rows[i].expected + 1);
        else
            assert_string_equal(ok ? text_string(&result) : error.text, rows[i].expected);
        text_free(&result);
    }
}

static void print_settings(struct text *result, const struct muster_setting *settings, size_t count)
{
    static const char *const operators[] = {"=", "?", "+=", "-="};

    for (size_t i = 0; i < count; i++)
        text_printf(result, "<%s%s%s>", settings[i].name, operators[settings[i].operation],
                    settings[i].value);
}

static bool read_script(const char *script, struct text *result, struct error *error)
{
    const struct submitter submitter = {.environment = environ};
    struct submission submission = {&submitter};
    bool ok = submission_read_directives(&submission, script, error);

    print_settings(result, submission.settings, submission.setting_count);
    for (size_t i = 0; i < submission.variables.count; i++)
        text_printf(result, "[%s]", submission.variables.all[i]);
    submission_free(&submission);
    return ok;
}

TEST(directives_are_read_as_people_type_them)
{
    static const struct example rows[] = {
        {"#!/bin/sh\n\n# note\n  #PBS -N a  # the name\n#PBS\t-hq b\n",
         "<Job_Name=a><Hold_Types=u><queue=b>"},
        {"#PBS -N a\n#PBS -Nb\n#pbs -q c\n#PBS\n", "<Job_Name=b><queue=c>"},
        {"##PBS -N a\n# PBS -N b\n#PBSX\n#pbs is the scheduler\n", ""},
        {"#PBS -l mem = 1 gb, walltime=5 -j oe\n",
         "<Resource_List.mem=1 gb><Resource_List.walltime=5><Join_Path=oe>"},
        {"#PBS -lselect=2:ncpus=1+\\\n1:mem=1gb\n", "<Resource_List.select=2:ncpus=1+1:mem=1gb>"},
        {"#PBS -l \"walltime=5\"\n", "<Resource_List.walltime=5>"},
        {"#PBS -o \"my dir/a#b\"\n", "<Output_Path=my dir/a#b>"},
        {"#PBS -v A=1, B='x,  y',C=it's\n", "[A=1][B=x,  y][C=it's]"},
        {"#PBS -v \"A='x,y'\"\n", "[A=x,y]"},
        {"# a comment \\\n#PBS -N a\n", "<Job_Name=a>"},
        {"\n#PBS -N two words\n", "!line 2: \"words\" is not an option"},
        {"#PBS -o \"open\n", "!is not closed"},
        {"#PBS -l walltime\n", "!not RESOURCE=VALUE"},
        {"#PBS" NO_BREAK_SPACE "-N a\n", "!no-break space"},
        {"#PBS -N\n", "!needs a value"},
        {"#PBS -Y\n", "!invalid option -Y"},
        {"#PBS -v NO_SUCH_VARIABLE\n", "!is not set"},
    };

    check_examples(rows, COUNT(rows), read_script);
}

static bool read_directive(const char *line, struct text *result, struct error *error)
{
    char *copy = copy_string(line);
    struct directive directive;
    bool ok = directive_parse(&directive, copy, error);

    text_printf(result, "%c%c", "CDSULPQ"[directive.verb], "sqn"[directive.kind]);
    for (size_t i = 0; i < directive.names.count; i++)
        text_printf(result, " %s", directive.names.all[i]);
    print_settings(result, directive.settings, directive.setting_count);
    directive_free(&directive);
    free(copy);
    return ok;
}

TEST(qmgr_takes_abbreviations_lists_and_quotes)
{
    static const struct example rows[] = {
        {"p s", "Ps"},
        {"LIST Queue @default enabled", "Lq<enabled?>"},
        {"c q a queue_type=e,enabled = true", "Cq a<queue_type=e><enabled=true>"},
        {"set queue a,b priority += 1", "Sq a b<priority+=1>"},
        {"s s managers-=a@*,b@*", "Ss<managers-=a@*,b@*>"},
        {"set server muster scheduling=f", "Ss muster<scheduling=f>"},
        {"unset server a, b", "Us<a?><b?>"},
        {"set node n1 comment = \"fan, bad = yes\"", "Sn n1<comment=fan, bad = yes>"},
        {"delete node n-1", "Dn n-1"},
        {"make queue a", "!Illegal operation: make"},
        {"set hook a", "!Illegal object type"},
        {"set queue enabled=t", "!name the queue"},
        {"set server scheduling", "!is not ATTRIBUTE = VALUE"},
        {"set server scheduling =", "!has no value"},
        {"set node n1 comment = \"x", "!not closed"},
    };

    check_examples(rows, COUNT(rows), read_directive);
}

static bool read_config(const char *content, struct text *result, struct error *error)
{
    struct path path = path_in(world.directory.text, "muster.conf");
    struct config config;

    assert_true(write_file(path.text, 0600,
                           (struct bytes){(const uint8_t *)content, strlen(content)}, error));
    if (!config_load(&config, path.text, error))
        return false;
    text_printf(result, "%s %s", basename(config.directory), show_size(config.mem_bytes).text);
    for (size_t i = 0; i < config.head_count; i++)
        text_printf(result, " %s%s@%s", config.heads[i]->witness ? "~" : "", config.heads[i]->name,
                    config.heads[i]->address);
    config_free(&config);
    return true;
}

TEST(configurations_are_read_as_people_save_them)
{
    static const struct example rows[] = {
        {"\xef\xbb\xbf[ Host ]\r\n  Directory=d # here\r\n\r\n[HEADS]\r\na = [::1]:5\r\n  "
         "b=b\r\n[witness]\r\nw = w\r\n[node]\r\nmem = 1 GB",
         "d 1gb a@[::1]:5 b@b ~w@w"},
        {"[host]\ndirectory = d\n", "!names no head"},
        {"[host]\rdirectory = \"d\"\r[heads]\ra = 'a'\r", "d 0kb a@a"},
        {"[host]\ndirectory =" NO_BREAK_SPACE "/d\n", "!line 2: it holds a no-break space"},
        {"[heads]\na = a\n", "!no directory"},
        {"[heads]\na = a\na = b\n", "!line 3: a is listed twice"},
        {"[host]\nmem = 1gb\n", "!line 2: mem belongs under [node]"},
        {"[host]\ncolour = red\n", "!no setting colour"},
        {"[host]\ndirectory\n", "!line 2: write NAME = VALUE"},
    };

    check_examples(rows, COUNT(rows), read_config);
}

int main(void)
{
    const struct CMUnitTest parsers[] = {
        cmocka_unit_test(directives_are_read_as_people_type_them),
        cmocka_unit_test(qmgr_takes_abbreviations_lists_and_quotes),
        STORY(configurations_are_read_as_people_save_them),
    };

    return cmocka_run_group_tests(parsers, NULL, NULL);
}
