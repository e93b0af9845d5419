#include "model/state/choice.h"

int choice_number(const char *const *words, const char *word)
{
    for (int number = 0; words[number]; number++)
        if (same(words[number], word))
            return number;
    return -1;
}

void tell_choices(struct text *to, const char *const *words)
{
    for (const char *const *word = words; *word; word++)
        text_printf(to, "%s%s", word == words ? "" : "|", *word);
}
