/* directives.c - the #PBS lines of a script. */
#include "base/alloc.h"
#include "base/words.h"
#include "dialect/pbs/submission.h"

/* What follows the prefix, or NULL. In another case than its own, it must lead to an option. */
static char *directive_in(char *line, const char *prefix)
{
    if (strncasecmp(line, prefix, strlen(prefix)) != 0)
        return NULL;

    char *rest = line + strlen(prefix);
    char first = rest[strspn(rest, " \t")];

    return first == '-' || starts_with(rest, NO_BREAK_SPACE) ||
                   (starts_with(line, prefix) && strchr(" \t", *rest))
               ? rest
               : NULL;
}

/* People type "-l mem = 4 gb" and "-v A=1, B=2", so a list runs on up to the next option. A -v
 * value is taken as typed, since its quotes say which commas belong to a variable. */
static bool split_directive(char *rest, struct words *words, struct error *error)
{
    struct text list = {0};
    char list_option = 0;
    bool ok = true;

    for (;;) {
        char *word = rest ? cut_unquoted(&rest, " \t") : NULL;

        if (word && !*word)
            continue;

        bool ends = !word || *word == '#';

        if (list_option && (ends || (*word == '-' && list.size))) {
            words_add(words, copy_string(unquote(list.size ? list.data : "")));
            text_clear(&list);
            list_option = 0;
        }
        if (ends || !ok)
            break;
        if (list_option) {
            text_separate(&list, " ");
            text_printf(&list, "%s", word);
        } else if (starts_with(word, "-l") || starts_with(word, "-v")) {
            list_option = word[1];
            words_printf(words, "-%c", list_option);
            text_printf(&list, "%s", word + 2);
        } else {
            ok = split_shell_words(word, words, error);
        }
    }
    text_free(&list);
    return ok;
}

static bool read_directive(struct submission *submission, char *directive, struct error *error)
{
    struct words words = {0};
    const char *odd_space = strstr(directive, NO_BREAK_SPACE);
    const char *comment = strchr(directive, '#');
    bool ok = (!odd_space || (comment && comment < odd_space) || fail(error, RETYPE_SPACES)) &&
              split_directive(directive, &words, error);

    if (ok && words.count) {
        int taken = submission_read_options(submission, words.all, error);

        ok = taken >= 0 &&
             (!words.all[taken] ||
              fail(error, "\"%.64s\" is not an option; quote a value that holds blanks",
                   words.all[taken]));
    }
    words_free(&words);
    return ok;
}

bool submission_read_directives(struct submission *submission, const char *script,
                                struct error *error)
{
    const char *given = submission->prefix
                            ? submission->prefix
                            : submitter_variable(submission->submitter, "PBS_DPREFIX");
    const char *prefix = given ? given : "#PBS";
    char *copy = copy_string(*prefix ? script : "");
    bool in_header = true;
    bool ok = true;
    size_t lines = 0;

    for (char *rest = copy; rest && ok;) {
        size_t number = lines + 1;
        bool continues = strncasecmp(rest + strspn(rest, " \t"), prefix, strlen(prefix)) == 0;
        char *line = trim(continues ? cut_line(&rest, &lines) : (lines++, strsep(&rest, "\n")));
        char *directive = directive_in(line, prefix);

        if (directive && !in_header) {
            words_printf(&submission->warnings,
                         "line %zu: %s lines after the first command are ignored; "
                         "move them up if they are meant for this job",
                         number, prefix);
            break;
        }
        if (directive)
            ok = read_directive(submission, directive, error) ||
                 fail(error, "directive error on line %zu: %s", number, error->text);
        else if (*line && *line != '#' && !(number == 1 && *line == ':'))
            in_header = false;
    }
    free(copy);
    return ok;
}
