/* words.h - cutting text that people type into pieces, where quotes protect what they enclose. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* A list of strings that it owns. Starts out zeroed; `all` is ended by NULL once it has any. */
struct words {
    char **all;
    size_t count;
};

void words_add(struct words *words, char *word); /* takes it over */
__attribute__((format(printf, 2, 3))) void words_printf(struct words *words, const char *format,
                                                        ...);
void words_free(struct words *words);

/* Of a list that is ended by NULL, or is NULL: each with its NUL, as EACH_WORD reads them. */
struct text join_with_nuls(char *const *words);

/* The first character of `set` in `text` that is outside quotes, or else the end of the text. NULL
 * if a quote is left open. A quote counts only where a word or a value begins, so "it's" is plain.
 */
char *find_unquoted(char *text, const char *set);

/* Like strsep(), for separators outside quotes. An open quote takes in the rest of the text. */
char *cut_unquoted(char **text, const char *separators);

/* Splits at blanks as a shell does, but expands nothing. A word that begins with '#' ends the line.
 */
bool split_shell_words(const char *line, struct words *words, struct error *error);

/* Like strsep() for lines, but joins one that ends with a backslash to the next. Adds the number of
 * lines that it has taken to *count. */
char *cut_line(char **text, size_t *count);

/* It comes with text that is copied from a web page, and looks like any other space. */
#define NO_BREAK_SPACE "\xc2\xa0"
#define RETYPE_SPACES "it holds a no-break space; type its spaces again"

/* Drops a leading byte order mark, and makes lines that end with CRLF, or all with CR, end with LF.
 */
void text_to_unix(struct text *text);

/* Adds the interpreter of a script that begins with "#!", and its argument if it has one, as the
 * kernel would read them. Running these works where the script's file system is noexec too. */
void split_shebang(struct bytes script, struct words *words);
