#include "dialect/slurm/dump_line.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

/* A colon also stands inside a time, and in the name of a type of GPU. */
static void read_assignments(char *rest, struct words *assignments)
{
    struct text word = {0};

    while (rest) {
        char *piece = trim(cut_unquoted(&rest, ":"));
        bool goes_on = word.size && strchr(word.data, '=') &&
                       (isdigit((unsigned char)*piece) || strchr(strrchr(word.data, '='), '/')) &&
                       !strpbrk(word.data, "'\"");

        if (word.size && !goes_on) {
            words_add(assignments, text_take(&word));
        }
        text_printf(&word, "%s%s", goes_on ? ":" : "", piece);
    }
    if (word.size)
        words_add(assignments, text_take(&word));
    text_free(&word);
}

bool read_dump_line(char *text, struct dump_line *line, struct error *error)
{
    char *comment = *(text = trim(text)) == '#' ? text : find_unquoted(text, "#");

    *line = (struct dump_line){"", ""};
    if (comment)
        *comment = '\0';
    if (strstr(text, NO_BREAK_SPACE))
        return fail(error, RETYPE_SPACES);
    if (!*text)
        return true;
    line->kind = trim(strsep(&text, "-"));
    if (!text || !find_unquoted(text, ""))
        return fail(error,
                    "a line is like Account - 'physics':Fairshare=10, with its quotes closed");
    if (!list_names("Cluster,Parent,Account,User,QOS", "", line->kind))
        return fail(error, "\"%.64s\" is not Cluster, Parent, Account, User or QOS", line->kind);

    char *name = unquote(trim(cut_unquoted(&text, ":")));

    for (char *letter = name; *letter && !same_ignoring_case(line->kind, "User"); letter++)
        *letter = (char)tolower((unsigned char)*letter);
    line->name = name;
    read_assignments(text, &line->assignments);
    return true;
}
