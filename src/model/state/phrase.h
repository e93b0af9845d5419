/* phrase.h - what the state keeps in place of a sentence, and the sentence made from that.
 *
 *     SET_PHRASE(state, job, note, PHRASE(HELD_BY, WORD(user), WORD(host)));
 *     TELL_PHRASE(&comment, job, note); */
#pragma once

#include "base/alloc.h"
#include "base/text.h"
#include "wire/wire.h"

struct state;

enum {
    MAX_WORD_BYTES = 1024 /* a longer one is cut short */
};

/* An owned phrase. It copies its words, and takes over the phrases that are its CAUSEs. */
#define PHRASE(code, ...) PHRASE_OF(PHRASE__CODE__##code, __VA_ARGS__)
#define PHRASE_OF(code, ...)                                                                       \
    phrase_new(code, (const Term[]){TERM__INIT, __VA_ARGS__},                                      \
               COUNT(((const Term[]){TERM__INIT, __VA_ARGS__})))

#define TERM_OF(KIND, field, value)                                                                \
    {                                                                                              \
        PROTOBUF_C_MESSAGE_INIT(&term__descriptor), TERM__KIND_##KIND,                             \
        {                                                                                          \
            .field = value                                                                         \
        }                                                                                          \
    }
#define WORD(text) TERM_OF(WORD, word, lend(text))
#define NUMBER(count) TERM_OF(NUMBER, number, (int64_t)(count))
#define MOMENT(ms) TERM_OF(TIME_MS, time_ms, ms)
#define DURATION(seconds) TERM_OF(DURATION_S, duration_s, seconds)
#define SIZE(bytes) TERM_OF(SIZE_BYTES, size_bytes, bytes)
#define CALLER(caller) WORD((caller)->user), WORD((caller)->host)
#define CAUSE(owned) TERM_OF(PHRASE, phrase, owned)

/* The first of the `terms` is left out: it lets the macros take none. */
Phrase *phrase_new(Phrase__Code code, const Term *terms, size_t count);
void phrase_add(Phrase *phrase, Term term);

/* These reach a record's string `field`, and the `field`_phrase beside it. SET_PHRASE takes over
 * the phrase, which may be NULL for none. GET_PHRASE returns an owned one. */
#define SET_PHRASE(state, record, field, phrase)                                                   \
    phrase_store(state, phrase, &(record)->field, &(record)->field##_phrase, SIZE_MAX)
#define HAS_PHRASE(record, field) (*(record)->field || (record)->field##_phrase)
#define GET_PHRASE(record, field) phrase_load((record)->field, (record)->field##_phrase)
#define TELL_PHRASE(to, record, field) tell_stored(to, (record)->field, (record)->field##_phrase)

/* Where a phrase is stored as text, that has at most `most_bytes`. */
void phrase_store(const struct state *state, Phrase *phrase, char **text, Phrase **stored,
                  size_t most_bytes);
Phrase *phrase_load(const char *text, const Phrase *stored);
void tell_stored(struct text *to, const char *text, const Phrase *stored);

/* A template for each code, in which "$2" is the second term, "${2:job|jobs}" the word that suits
 * its number, and "$2*" a blank and a list of all terms from the second on, if there are any. */
struct wording {
    const char *const *templates;
    size_t count;
};

extern const struct wording todays_wording;

void tell_phrase(struct text *to, const struct wording *wording, const Phrase *phrase);
