#include "model/state/phrase.h"

#include "base/units.h"
#include "model/state/format.h"

void phrase_add(Phrase *phrase, Term term)
{
    Term *added = NEW(Term);

    *added = term;
    if (term.kind_case == TERM__KIND_WORD)
        added->word = make_printable(must(strndup(term.word, MAX_WORD_BYTES)));
    APPEND(phrase->terms, phrase->n_terms, added);
}

Phrase *phrase_new(Phrase__Code code, const Term *terms, size_t count)
{
    Phrase *phrase = WIRE_NEW(phrase);

    phrase->code = code;
    for (size_t i = 1; i < count; i++)
        phrase_add(phrase, terms[i]);
    return phrase;
}

void phrase_store(const struct state *state, Phrase *phrase, char **text, Phrase **stored,
                  size_t most_bytes)
{
    const struct wording *wording = format_of(state)->stored_wording;
    struct text sentence = {0};

    wire_free(*stored);
    *stored = phrase;
    if (phrase && (wording || phrase->code == PHRASE__CODE__VERBATIM)) {
        tell_phrase(&sentence, wording ? wording : &todays_wording, phrase);
        wire_free(phrase);
        *stored = NULL;
    }
    if (sentence.size > most_bytes)
        sentence.data[most_bytes] = '\0';
    wire_set(text, text_string(&sentence));
    text_free(&sentence);
}

Phrase *phrase_load(const char *text, const Phrase *stored)
{
    return stored ? wire_copy(stored) : PHRASE(VERBATIM, WORD(text));
}

void tell_stored(struct text *to, const char *text, const Phrase *stored)
{
    if (stored)
        tell_phrase(to, &todays_wording, stored);
    else
        text_add(to, text, strlen(text));
}

static struct shown show_term(const Term *term)
{
    switch (term->kind_case) {
    case TERM__KIND_NUMBER:
        return show_integer(term->number);
    case TERM__KIND_TIME_MS:
        return show_utc(term->time_ms);
    case TERM__KIND_DURATION_S:
        return show_duration(term->duration_s);
    case TERM__KIND_SIZE_BYTES:
        return show_size(term->size_bytes);
    default:
        return (struct shown){""};
    }
}

static void tell_term(struct text *to, const struct wording *wording, const Term *term)
{
    if (term->kind_case == TERM__KIND_WORD)
        text_add(to, term->word, strlen(term->word));
    else if (term->kind_case == TERM__KIND_PHRASE && term->phrase)
        tell_phrase(to, wording, term->phrase);
    else
        text_printf(to, "%s", show_term(term).text);
}

/* `choice` is "one|many}". Returns what follows it. */
static const char *tell_by_number(struct text *to, const char *choice, bool is_one)
{
    const char *word = is_one ? choice : strchr(choice, '|') + 1;

    text_add(to, word, strcspn(word, "|}"));
    return strchr(word, '}') + 1;
}

/* `mark` is what follows a '$'. Returns what follows the placeholder. */
static const char *fill_in(struct text *to, const struct wording *wording, const Phrase *phrase,
                           const char *mark)
{
    size_t first = (size_t)(mark[*mark == '{'] - '1');

    if (*mark == '{')
        return tell_by_number(to, mark + 3,
                              first < phrase->n_terms && phrase->terms[first]->number == 1);

    bool is_list = mark[1] == '*';

    for (size_t i = first; i < phrase->n_terms && (is_list || i == first); i++) {
        if (is_list)
            text_printf(to, i == first ? " " : ", ");
        tell_term(to, wording, phrase->terms[i]);
    }
    return mark + 1 + is_list;
}

void tell_phrase(struct text *to, const struct wording *wording, const Phrase *phrase)
{
    const char *rest =
        (size_t)phrase->code < wording->count ? wording->templates[phrase->code] : NULL;

    while (rest && *rest) {
        size_t plain = strcspn(rest, "$");

        text_add(to, rest, plain);
        rest = rest[plain] ? fill_in(to, wording, phrase, rest + plain + 1) : NULL;
    }
}
