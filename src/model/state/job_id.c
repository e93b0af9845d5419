#include "model/state/job_id.h"
#include "model/state/element_numbers.h"
#include "model/state/job_store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct job_name spell(const struct state *state, uint64_t id, bool is_array)
{
    struct job_name name;
    bool has_brackets = is_array || is_element(id);

    snprintf(name.text, sizeof name.text, "%" PRIu64 "%s%s%s.%s", job_number(id),
             has_brackets ? "[" : "", is_element(id) ? show_integer(element_index(id)).text : "",
             has_brackets ? "]" : "", state->server->name);
    return name;
}

struct job_name name_of(const struct state *state, const JobRecord *job)
{
    return spell(state, job->id, job->array);
}

const struct job *job_or_its_array(const struct state *state, uint64_t id)
{
    const struct job *job = state_job(state, id);

    return job ? job : state_job(state, job_number(id));
}

struct job_name job_name(const struct state *state, uint64_t id)
{
    const struct job *job = state_job(state, id);
    JobRecord *finished = job || is_element(id) ? NULL : job_store_load(state, SHELF_HISTORY, id);
    struct job_name name = spell(state, id,
                                 job        ? record_of(job)->array
                                 : finished ? finished->array
                                            : NULL);

    wire_free(finished);
    return name;
}

uint64_t job_id_from_name(const struct state *state, const char *name, struct text *indices)
{
    const char *cluster = state->server->name;
    size_t digits = strspn(name, DIGITS);
    const char *inside = name + digits + 1;
    size_t length = name[digits] == '[' ? strcspn(inside, "]") : 0;
    const char *rest = name[digits] == '[' && inside[length] ? inside + length + 1 : name + digits;
    uint64_t number = strtoull(name, NULL, 10);

    for (const char *mark = ".@"; *mark; mark++)
        if (*rest == *mark && starts_with(rest + 1, cluster))
            rest += 1 + strlen(cluster);
    if (digits == 0 || digits > 18 || *rest || (length && number > MAX_ARRAY_NUMBER))
        return 0;
    if (length == 0)
        return id_with_number(state, number);
    if (indices) {
        text_add(indices, inside, length);
        return number;
    }

    int64_t index = strtoll(inside, NULL, 10);

    return strspn(inside, DIGITS) == length && index <= MAX_INDEX ? element_id(number, index) : 0;
}

static void add_field(struct text *path, const struct state *state, const JobRecord *job,
                      char letter, int width)
{
    if (letter == 'j')
        text_printf(path, "%0*" PRIu64, width, job_number(job->id));
    else if (letter == 'i')
        text_printf(path, "%0*" PRIu64, width, own_number(job));
    else if (letter == 'J')
        text_printf(path, "%s", name_of(state, job).text);
    else if (letter == 'a' && is_element(job->id))
        text_printf(path, "%0*" PRId64, width, element_index(job->id));
    else if (letter == 'a')
        text_printf(path, "^array_index^");
    else if (letter == 'N')
        text_printf(path, "%s", job->attempt->n_shares ? job->attempt->shares[0]->node : "%N");
    else
        text_printf(path, "%%");
}

char *job_expand_path(const struct state *state, const JobRecord *job, const char *pattern)
{
    struct text path = {0};

    for (const char *c = pattern; *c; c++) {
        size_t digits = *c == '%' && strspn(c + 1, DIGITS) > 0;

        if (*c == '%' && c[1 + digits] &&
            strchr(job->spec->dialect == DIALECT__SLURM ? "ijJaN%" : "jJaN%", c[1 + digits])) {
            add_field(&path, state, job, c[1 + digits], digits ? c[1] - '0' : 0);
            c += 1 + digits;
        } else {
            text_add(&path, c, 1);
        }
    }
    return text_take(&path);
}
