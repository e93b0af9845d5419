#include "dialect/slurm/binding.h"

#include <ctype.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/units.h"

enum {
    MAX_CHOICES = 1 << 16,
    MAX_NUMBER = 1023,
};

#define BAD_DISTRIBUTION                                                                           \
    "write block, cyclic, plane=N or arbitrary, as in "                                            \
    "block:cyclic,pack"

static bool is_one_of(const char *word, const char *list)
{
    EACH_ITEM (each, list)
        if (same_ignoring_case(word, each.text))
            return true;
    return false;
}

static bool read_plane(struct distribution *distribution, const char *word,
                       const struct submitter *submitter)
{
    const char *size = strchr(word, '=') ? strchr(word, '=') + 1
                                         : submitter_variable(submitter, "SLURM_DIST_PLANESIZE");

    return size && parse_integer(size, 1, MAX_CPUS, &distribution->plane, &(struct error){0});
}

/* "NODES[:SOCKETS[:CORES]]", where "*" is Slurm's default. */
static bool read_levels(struct distribution *distribution, char *levels,
                        const struct submitter *submitter, struct text *said)
{
    const char *nodes = strsep(&levels, ":"), *sockets = strsep(&levels, ":"),
               *cores = strsep(&levels, ":");
    bool is_plane = strncasecmp(nodes, "plane", strlen("plane")) == 0;

    distribution->is_arbitrary = is_one_of(nodes, "arbitrary,hostfile");
    if (is_plane || distribution->is_arbitrary) {
        text_printf(said, is_plane ? "plane" : "arbitrary");
        return !sockets && (!is_plane || read_plane(distribution, nodes, submitter));
    }
    nodes = same(nodes, "*") ? "block" : nodes;
    sockets = sockets && same(sockets, "*") ? "cyclic" : sockets;
    cores = cores && same(cores, "*") ? sockets : cores;
    distribution->plane = same_ignoring_case(nodes, "cyclic");
    distribution->deals_sockets = sockets && !same_ignoring_case(sockets, "block");
    text_printf(said, "%s%s%s%s%s", nodes, sockets ? ":" : "", sockets ? sockets : "",
                cores ? ":" : "", cores ? cores : "");
    return !levels && is_one_of(nodes, "block,cyclic") &&
           (!sockets || is_one_of(sockets, "block,cyclic,fcyclic")) &&
           (!cores || is_one_of(cores, "block,cyclic,fcyclic"));
}

struct distribution given_distribution(const struct options *options,
                                       const struct submitter *submitter)
{
    struct distribution distribution = {0};
    struct text said = {0};
    bool is_valid = *given_or(options, "distribution", "") != ',', has_levels = false,
         has_packing = false;

    EACH_ITEM (part, given_or(options, "distribution", "")) {
        is_valid &= !has_packing;
        has_packing = is_one_of(part.text, "pack,nopack");
        distribution.packs |= same_ignoring_case(part.text, "pack");
        if (has_packing)
            text_printf(&said, "%s%s", has_levels ? "," : "", part.text);
        else
            is_valid &= !has_levels && read_levels(&distribution, part.text, submitter, &said);
        has_levels = true;
    }
    if (!is_valid)
        note_bad_value(options, "distribution", BAD_DISTRIBUTION);
    for (size_t i = 0; i < said.size; i++)
        said.data[i] = (char)tolower(said.data[i]);
    snprintf(distribution.text, sizeof distribution.text, "%s", text_string(&said));
    if (is_valid && strstr(distribution.text, ":fcyclic") == strchr(distribution.text, ':') &&
        distribution.deals_sockets && given_count(options, "cpus-per-task") > 1)
        note_difference(options, "distribution",
                        "fcyclic is taken as cyclic, so a task's CPUs stay on one socket");
    text_free(&said);
    return distribution;
}

static bool read_mask(Binding__Choice *choice, const char *text)
{
    text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;

    size_t length = strlen(text);

    if (length == 0 || length > (MAX_NUMBER + 1) / 4 || text[strspn(text, DIGITS "abcdefABCDEF")])
        return false;
    for (uint32_t bit = 0; bit < 4 * length; bit++)
        if (strtoul((char[]){text[length - 1 - bit / 4], '\0'}, NULL, 16) >> bit % 4 & 1)
            APPEND(choice->numbers, choice->n_numbers, bit);
    return choice->n_numbers > 0;
}

/* "3", "0x3" or "0x3*4". */
static bool add_choice(Binding *binding, char *text, bool is_mask)
{
    const char *value = strsep(&text, "*");
    Binding__Choice *choice = WIRE_NEW(binding__choice);
    char *end;
    unsigned long number = strtoul(value, &end, strncasecmp(value, "0x", 2) == 0 ? 16 : 10);
    int64_t times = 1;
    bool is_valid =
        (!text || parse_integer(text, 1, MAX_CHOICES, &times, &(struct error){0})) &&
        (int64_t)binding->n_list + times <= MAX_CHOICES &&
        (is_mask ? read_mask(choice, value) : end > value && !*end && number <= MAX_NUMBER);

    if (is_valid && !is_mask)
        APPEND(choice->numbers, choice->n_numbers, (uint32_t)number);
    for (; is_valid && times > 0; times--)
        APPEND(binding->list, binding->n_list, wire_copy(choice));
    wire_free(choice);
    return is_valid;
}

struct binding_word {
    const char *names;
    Binding__Rule rule;
    enum {
        NO_VALUE,
        NUMBERS,
        MASKS,
        COUNT_EACH,
        SHARERS
    } takes;
};

static bool take_word(Binding *binding, const struct binding_word *word, char *value)
{
    binding->rule = word->rule;
    if (!value || word->takes == NO_VALUE)
        return !value && word->takes == NO_VALUE;
    if (word->takes == NUMBERS || word->takes == MASKS)
        return add_choice(binding, value, word->takes == MASKS);
    return parse_integer(value, 1, MAX_CPUS,
                         word->takes == SHARERS ? &binding->sharers : &binding->count,
                         &(struct error){0});
}

/* The items after a list's name go on with that list. `words` ends with a zeroed one. */
static Binding *read_binding(const struct options *options, const char *name,
                             const struct binding_word *words, const char *usage)
{
    Binding *binding = given(options, name) ? WIRE_NEW(binding) : NULL;
    const struct binding_word *word = words;
    bool is_valid = true;

    if (!binding)
        return NULL;
    EACH_ITEM (item, given(options, name)) {
        char *value = item.text;

        if (is_one_of(value, "v,verbose,q,quiet")) {
            binding->is_verbose = tolower(*value) == 'v';
        } else if (binding->n_list && isxdigit(*value) && !strchr(value, ':') &&
                   !is_one_of(value, "cores,closest")) {
            is_valid &= take_word(binding, word, value);
        } else {
            const char *kind = strsep(&value, ":=");

            for (word = words; word->names && !is_one_of(kind, word->names);)
                word++;
            is_valid &= word->names && take_word(binding, word, value);
        }
    }
    if (!is_valid)
        note_bad_value(options, name, usage);
    return binding;
}

Binding *given_cpu_binding(const struct options *options)
{
    static const struct binding_word words[] = {
        {"no,none", BINDING__RULE__UNBOUND},
        {"rank,core,cores,thread,threads", BINDING__RULE__IN_TURN},
        {"socket,sockets,ldom,ldoms,rank_ldom", BINDING__RULE__BY_SOCKET},
        {"map_cpu,mapcpu", BINDING__RULE__BY_LIST, NUMBERS},
        {"mask_cpu,maskcpu", BINDING__RULE__BY_LIST, MASKS},
        {0}};

    if (strcasestr(given_or(options, "cpu-bind", ""), "ldom"))
        note_difference(options, "cpu-bind", "a locality domain is taken to be a socket");
    return read_binding(options, "cpu-bind", words,
                        "write [verbose,]none, cores, sockets, map_cpu:N,... or mask_cpu:MASK,...");
}

Binding *given_gpu_binding(const struct options *options)
{
    static const struct binding_word words[] = {{"none", BINDING__RULE__UNBOUND},
                                                {"closest", BINDING__RULE__NEAREST},
                                                {"per_task", BINDING__RULE__IN_TURN, COUNT_EACH},
                                                {"single", BINDING__RULE__IN_TURN, SHARERS},
                                                {"map_gpu", BINDING__RULE__BY_LIST, NUMBERS},
                                                {"mask_gpu", BINDING__RULE__BY_LIST, MASKS},
                                                {0}};

    return read_binding(
        options, "gpu-bind", words,
        "write [verbose,]none, closest, per_task:N, single:N, map_gpu:N,... or mask_gpu:MASK,...");
}
