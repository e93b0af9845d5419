#include "dialect/slurm/multi_prog.h"

#include "base/alloc.h"
#include "base/units.h"
#include "base/words.h"

/* "*", which is all that no earlier line has, or "0,2-5". */
static bool read_ranks(RankProgram *program, const char *list, struct error *error)
{
    EACH_ITEM (range, same(list, "*") ? "0-2147483647" : list) {
        char *to = range.text;
        const char *from = strsep(&to, "-");
        int64_t first, last;

        if (!parse_integer(from, 0, INT32_MAX, &first, error) ||
            !parse_integer(to ? to : from, first, INT32_MAX, &last, error))
            return fail(error, "\"%.64s\" names no tasks; write numbers as in 0,2-5, or *", list);
        APPEND(program->ranges, program->n_ranges, (uint32_t)first);
        APPEND(program->ranges, program->n_ranges, (uint32_t)last);
    }
    return true;
}

static bool add_line(StepSpec *spec, const struct words *words, struct error *error)
{
    RankProgram *program = WIRE_NEW(rank_program);
    struct text command = join_with_nuls(words->all + 1);

    program->command = (ProtobufCBinaryData){command.size, (uint8_t *)command.data};
    APPEND(spec->programs, spec->n_programs, program);
    return read_ranks(program, words->all[0], error) &&
           (words->count > 1 || fail(error, "no program follows the tasks; name one"));
}

bool read_multi_prog(struct text *content, StepSpec *spec, struct error *error)
{
    size_t number = 0;
    bool ok = true;

    text_to_unix(content);
    for (char *rest = content->data; ok && rest;) {
        char *line = cut_line(&rest, &number);
        struct words words = {0};

        ok = (!strstr(line, NO_BREAK_SPACE) || *trim(line) == '#' || fail(error, RETYPE_SPACES)) &&
             split_shell_words(line, &words, error) &&
             (!words.count || add_line(spec, &words, error));
        words_free(&words);
    }
    if (!ok)
        return fail(error, "line %zu: %s", number, error->text);
    return spec->n_programs || fail(error, "it has no line such as \"0-3 ./program\"");
}
