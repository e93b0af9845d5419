#include "model/jobs/holds.h"

#include "model/policy/access.h"

static const char letters_by_bit[] = "uos";

struct outcome holds_parse(const char *letters, int64_t *holds)
{
    *holds = 0;
    if (same(letters, "n"))
        return done();
    if (!*letters || letters[strspn(letters, letters_by_bit)])
        return refuse(STATUS__BAD_VALUE, "\"%.16s\" is not a list of holds; use u, o, s or n",
                      letters);
    for (int bit = 0; letters_by_bit[bit]; bit++)
        if (strchr(letters, letters_by_bit[bit]))
            *holds |= 1 << bit;
    return done();
}

struct shown holds_letters(int64_t holds)
{
    struct shown shown = {"n"};

    for (int bit = 0, length = 0; letters_by_bit[bit]; bit++)
        if (holds & (1 << bit))
            shown.text[length++] = letters_by_bit[bit];
    return shown;
}

struct outcome holds_permitted(const struct state *state, const Caller *caller, int64_t holds)
{
    if (holds & HOLD_SYSTEM)
        return require_manager(state, caller);
    return holds & HOLD_OTHER ? require_operator(state, caller) : done();
}
