/* mutate.c - a short run that is the same every time, in place of libFuzzer: mutate RUNS SEED... */
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/units.h"
#include "fuzz/targets.h"

static size_t random_below(size_t bound)
{
    static unsigned short state[3] = {1};

    return (size_t)nrand48(state) % bound;
}

/* Puts a piece in the place of a few bytes: nothing, any byte, a hard number, or a part of a seed.
 */
static void mutate(struct text *input, const struct text *seed)
{
    static const char *const hard[] = {"",           "0", "-1", "9223372036854775807",
                                       "4294967296", "[", "\""};
    size_t at = random_below(input->size + 1);
    size_t end = at + random_below(3) * random_below(3);
    size_t from = random_below(seed->size);
    struct text changed = {0};

    text_add(&changed, input->data, at);
    if (random_below(3) == 0)
        text_printf(&changed, "%s", hard[random_below(COUNT(hard))]);
    else if (random_below(2) == 0)
        text_add(&changed, &(uint8_t){(uint8_t)random_below(256)}, 1);
    else
        text_add(&changed, seed->data + from, random_below(seed->size - from) % 40);
    if (end < input->size)
        text_add(&changed, input->data + end, input->size - end);
    text_free(input);
    *input = changed;
}

int main(int argc, char **argv)
{
    struct error error;

    for (long run = argc > 2 ? strtol(argv[1], NULL, 10) : 0; run > 0; run--) {
        struct text seed = {0}, input = {0};

        if (!read_file(argv[2 + random_below((size_t)argc - 2)], MIB, &seed, &error))
            return fputs(error.text, stderr), 1;
        text_add(&input, seed.data, seed.size);
        for (size_t count = random_below(4); count > 0; count--)
            mutate(&input, &seed);
        LLVMFuzzerTestOneInput(text_bytes(&input).data, input.size);
        text_free(&input);
        text_free(&seed);
    }
    return argc <= 2;
}
