#include "model/resources/needs.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/resources/chunks.h"
#include "model/resources/tasks.h"
#include "model/state/format.h"
#include "wire/ability.h"

enum {
    MAX_SOURCES = 3
};

#define TASKS "tasks"

struct compiler {
    const struct state *state;
    const JobSpec *spec;
    Needs *needs;
    const Policy *sources[MAX_SOURCES]; /* of defaults, the nearest first */
    size_t source_count;
    const char *form; /* the name of what has given its chunks, if anything has */
};

static const struct form {
    const char *name;
    Unit unit;
} forms[] = {{"select"},
             {"nodes"},
             {"cores", UNIT__CORE},
             {"procs", UNIT__CORE},
             {"sockets", UNIT__SOCKET},
             {"hosts", UNIT__HOST}};

static enum level level_of(const struct compiler *compiler, const Amount *amount)
{
    struct resource resource;

    resource_find(compiler->state, amount->name, &resource);
    return resource.level;
}

static bool is_for_chunks(enum level level)
{
    return level == OF_NODE || level == OF_CHUNK;
}

static const Amount *asked_or_default(const struct compiler *compiler, const char *name)
{
    const Amount *amount = amounts_find(AMOUNTS(compiler->spec, resources), name);

    for (size_t i = 0; !amount && i < compiler->source_count; i++)
        amount = amounts_find(AMOUNTS(compiler->sources[i], defaults), name);
    return amount;
}

/* A job that names no time gets the most that it may have. */
static int64_t time_limit(const struct compiler *compiler, const char *name)
{
    const Amount *amount = asked_or_default(compiler, name);
    int64_t seconds = amount ? amount->number : 0;

    for (size_t i = 0; !amount && i < compiler->source_count; i++) {
        const Amount *most = amounts_find(AMOUNTS(compiler->sources[i], maximum), name);

        if (most && (!seconds || most->number < seconds))
            seconds = most->number;
    }
    return seconds;
}

static struct outcome parse_form(struct compiler *compiler, const struct form *form,
                                 const Amount *text)
{
    if (compiler->form)
        return refuse(STATUS__BAD_VALUE, "%s and %s both say what the job runs on; keep one",
                      compiler->form, text->name);
    compiler->form = text->name;
    if (form->unit)
        return units_parse(compiler->needs, form->unit, text);
    return (form == forms ? select_parse : nodes_parse)(compiler->state, compiler->needs,
                                                        text->text);
}

static const Amount *default_in(const Policy *source, const char *name)
{
    const Amount *amount = amounts_find(AMOUNTS(source, default_chunk), name);

    return amount ? amount : amounts_find(AMOUNTS(source, defaults), name);
}

static void take_task_settings(struct task_policy *policy, const Policy *source)
{
    policy->is_exclusive |= source->tasks_are_exclusive != 0;
    policy->gives_all_mem |= source->tasks_get_all_mem != 0;
    if (source->default_mem_bytes_per_gpu)
        policy->mem_bytes_per_gpu = source->default_mem_bytes_per_gpu;
    if (source->default_cpus_per_gpu)
        policy->cpus_per_gpu = source->default_cpus_per_gpu;
    if (source->max_mem_bytes_per_cpu || source->max_mem_bytes_per_node) {
        policy->max_mem_bytes_per_cpu = source->max_mem_bytes_per_cpu;
        policy->max_mem_bytes_per_node = source->max_mem_bytes_per_node;
    }
}

/* Goes from the farthest source to the nearest, which has the last word. */
static struct task_policy task_policy_of(const struct compiler *compiler)
{
    struct task_policy policy = {.mem_bytes_per_chunk = DEFAULT_CHUNK_MEM_BYTES};

    for (size_t i = compiler->source_count; i-- > 0;) {
        const Amount *per_cpu = default_in(compiler->sources[i], "pmem");
        const Amount *per_chunk = default_in(compiler->sources[i], "mem");
        const Amount *nodes = amounts_find(AMOUNTS(compiler->sources[i], maximum), "nodect");

        if (per_cpu || per_chunk) {
            policy.mem_bytes_per_cpu = per_cpu ? per_cpu->number : 0;
            policy.mem_bytes_per_chunk = per_cpu ? 0 : per_chunk->number;
            policy.gives_all_mem = false;
        }
        take_task_settings(&policy, compiler->sources[i]);
        if (nodes && (!policy.max_nodes || nodes->number < policy.max_nodes))
            policy.max_nodes = nodes->number;
    }
    return policy;
}

static struct outcome compile_tasks(struct compiler *compiler)
{
    const JobSpec *spec = compiler->spec;
    const TaskRequest *first = spec->tasks ? spec->tasks : &(TaskRequest)TASK_REQUEST__INIT;
    struct task_policy policy = task_policy_of(compiler);
    struct outcome outcome = (spec->n_components ? tasks_add_component : tasks_compile)(
        compiler->state, first, policy, compiler->needs);

    compiler->form = TASKS;
    for (size_t i = 0; i < spec->n_components && !refused(&outcome); i++)
        outcome =
            tasks_add_component(compiler->state, spec->components[i], policy, compiler->needs);
    return outcome;
}

static struct outcome make_chunks(struct compiler *compiler)
{
    const JobSpec *spec = compiler->spec;
    struct outcome outcome = done();
    bool names_chunk_resource = false;

    ARRAY_EACH (form, forms) {
        const Amount *text = amounts_find(AMOUNTS(spec, resources), form->name);

        if (text && !refused(&outcome))
            outcome = parse_form(compiler, form, text);
    }
    if (compiler->form && spec->n_components)
        return refuse(STATUS__BAD_VALUE,
                      "a heterogeneous job's components say what %s would; leave that out",
                      compiler->form);
    if (!compiler->form && (spec->tasks || spec->n_components || spec->dialect == DIALECT__SLURM))
        outcome = compile_tasks(compiler);
    for (size_t i = 0; !compiler->form && i < spec->n_resources; i++)
        names_chunk_resource |= is_for_chunks(level_of(compiler, spec->resources[i]));
    ARRAY_EACH (form, forms) {
        const Amount *text =
            compiler->form || names_chunk_resource ? NULL : asked_or_default(compiler, form->name);

        if (text)
            outcome = parse_form(compiler, form, text);
    }
    if (!compiler->form)
        add_chunk(compiler->needs);
    if (!refused(&outcome) && count_parts(compiler->needs) > MAX_PARTS)
        return refuse(STATUS__TOO_LARGE, "the job asks for more than %d chunks", MAX_PARTS);
    return outcome;
}

/* What is asked for beside the chunks is for all of them together. */
static struct outcome share_out(const struct compiler *compiler, const Amount *total)
{
    const Needs *needs = compiler->needs;
    int64_t parts = count_parts(needs);

    if (compiler->form && same(compiler->form, "select"))
        return refuse(
            STATUS__BAD_VALUE,
            "%s cannot stand beside select; put it inside, as in select=1:ncpus=4:mem=8gb",
            total->name);
    if (compiler->form && same(compiler->form, TASKS))
        return refuse(STATUS__BAD_VALUE,
                      "%s is a resource of nodes, and the job asks for tasks; ask for it to a "
                      "node, or give the job a select",
                      total->name);
    for (size_t i = 0; i < needs->n_chunks; i++) {
        if (compiler->form && chunk_has(needs->chunks[i], total->name))
            return refuse(STATUS__BAD_VALUE, "%s follows from %s already; leave it out",
                          total->name, compiler->form);

        Amount *each = wire_copy(total);

        if (each->consumable)
            each->number = (each->number + parts - 1) / parts;
        chunk_set(needs->chunks[i], each);
    }
    return done();
}

static void give_to_job(Needs *needs, const Amount *amount)
{
    if (!amounts_find(AMOUNTS(needs, amounts), amount->name))
        amounts_put(AMOUNTS_OF(needs, amounts), wire_copy(amount));
}

static struct outcome take_asked(const struct compiler *compiler)
{
    struct outcome outcome = done();

    for (size_t i = 0; i < compiler->spec->n_resources && !refused(&outcome); i++) {
        const Amount *amount = compiler->spec->resources[i];
        enum level level = level_of(compiler, amount);

        if (is_for_chunks(level))
            outcome = share_out(compiler, amount);
        else if (level != OF_JOB)
            give_to_job(compiler->needs, amount);
    }
    return outcome;
}

/* Torque's memory to a process. */
static void take_pmem(Chunk *chunk)
{
    const Amount *pmem = amounts_find(AMOUNTS(chunk, amounts), "pmem");

    if (pmem && chunk->mem_bytes == UNSPECIFIED)
        chunk->mem_bytes = MIN(pmem->number, MAX_SIZE_BYTES / chunk->ncpus) * chunk->ncpus;
    amounts_remove(AMOUNTS_OF(chunk, amounts), "pmem");
}

static void fill_chunks(Needs *needs, const Amount *amount)
{
    /* A socket and a host bring their own memory. */
    if (needs->unit > UNIT__CORE && same(amount->name, "mem"))
        return;
    for (size_t i = 0; i < needs->n_chunks; i++)
        if (!chunk_has(needs->chunks[i], amount->name) &&
            !(same(amount->name, "mem") && chunk_has(needs->chunks[i], "pmem")))
            chunk_set(needs->chunks[i], wire_copy(amount));
}

static void take_chunk_defaults(Needs *needs, const Policy *source)
{
    for (size_t i = 0; i < source->n_default_chunk; i++)
        fill_chunks(needs, source->default_chunk[i]);
}

static void take_defaults(const struct compiler *compiler, const Policy *source)
{
    if (compiler->form)
        take_chunk_defaults(compiler->needs, source);
    for (size_t i = 0; i < source->n_defaults; i++) {
        enum level level = level_of(compiler, source->defaults[i]);

        if (is_for_chunks(level))
            fill_chunks(compiler->needs, source->defaults[i]);
        else if (level != OF_JOB)
            give_to_job(compiler->needs, source->defaults[i]);
    }
    take_chunk_defaults(compiler->needs, source);
}

static struct outcome complete_chunk(const Needs *needs, Chunk *chunk)
{
    int64_t most = INT64_MAX / MAX_CHUNKS / MAX(chunk->count, needs->max_units);

    if (!chunk->ncpus)
        chunk->ncpus = 1;
    take_pmem(chunk);
    if (chunk->mem_bytes == UNSPECIFIED)
        chunk->mem_bytes = needs->unit > UNIT__CORE ? 0 : DEFAULT_CHUNK_MEM_BYTES;
    if (chunk->mem_bytes > most)
        return refuse(STATUS__TOO_LARGE, "the job asks for more mem than any cluster has");
    for (size_t i = 0; i < chunk->n_amounts; i++)
        if (chunk->amounts[i]->number > most)
            return refuse(STATUS__TOO_LARGE, "the job asks for more %s than any cluster has",
                          chunk->amounts[i]->name);
    if (chunk->mpiprocs > MAX_PARTS / chunk->count)
        return refuse(STATUS__TOO_LARGE, "a chunk's count times its mpiprocs is over %d",
                      MAX_PARTS);
    return done();
}

static struct outcome parse_place(const struct state *state, Needs *needs, const char *text)
{
    static const struct place_word {
        const char *word;
        bool is_arrangement;
        int meaning;
    } words[] = {
        {"free", true, ARRANGEMENT__FREE},
        {"pack", true, ARRANGEMENT__PACK},
        {"scatter", true, ARRANGEMENT__SCATTER},
        {"vscatter", true, ARRANGEMENT__SCATTER},
        {"excl", false, true},
        {"exclhost", false, true},
        {"shared", false, false},
    };
    bool said[2] = {false, false};

    for (const char *next = text; *next; next += strspn(next, ": ")) {
        const struct place_word *found = NULL;
        size_t length = strcspn(next, ": ");

        if (format_has(state, 2) && strncasecmp(next, "group=", strlen("group=")) == 0) {
            if (length != strlen("group=switch") || strncasecmp(next, "group=switch", length) != 0)
                return refuse(STATUS__BAD_VALUE,
                              "place: nodes are grouped only by their switch; write group=switch");
            needs->keeps_to_one_leaf = true;
            next += length;
            continue;
        }

        ARRAY_EACH (word, words)
            if (strlen(word->word) == length && strncasecmp(word->word, next, length) == 0)
                found = word;
        if (!found || said[found->is_arrangement])
            return refuse(STATUS__BAD_VALUE,
                          "place: \"%.64s\" is not one of free, pack and scatter, with or without "
                          ":excl",
                          text);
        said[found->is_arrangement] = true;
        if (found->is_arrangement)
            needs->arrangement = (Arrangement)found->meaning;
        else
            needs->exclusive = found->meaning;
        next += length;
    }
    return done();
}

/* A chunk with no memory would have no limit. Only a site's default may say that. */
static struct outcome forget_zero_memory(Needs *needs)
{
    bool has_zero = false;

    for (size_t i = 0; i < needs->n_chunks; i++) {
        Chunk *chunk = needs->chunks[i];
        const Amount *pmem = amounts_find(AMOUNTS(chunk, amounts), "pmem");

        if (chunk->mem_bytes == 0 || (pmem && pmem->number == 0)) {
            has_zero = true;
            chunk->mem_bytes = chunk->mem_bytes ? chunk->mem_bytes : UNSPECIFIED;
            amounts_remove(AMOUNTS_OF(chunk, amounts), "pmem");
        }
    }
    return has_zero ? done_but("mem=0 is not all memory; the job gets the default") : done();
}

static struct outcome take_place(const struct state *state, Needs *needs, const Amount *place)
{
    if (needs->unit == UNIT__NODE_OF_TASKS || needs->chunks[needs->n_chunks - 1]->component)
        return refuse(STATUS__BAD_VALUE, "the job's tasks say how it lies; leave out place");
    return parse_place(state, needs, place->text);
}

/* What is asked for beside the chunks has been copied into each. */
static struct outcome check_chunks_bytes(const struct state *state, const Needs *needs)
{
    size_t most = format_of(state)->max_chunks_bytes;
    size_t bytes = 0;

    for (size_t i = 0; i < needs->n_chunks; i++)
        bytes += chunk__get_packed_size(needs->chunks[i]);
    return bytes <= most ? done()
                         : refuse(STATUS__TOO_LARGE,
                                  "the job's chunks take over %s to describe; join those that are "
                                  "alike, or shorten their lists",
                                  show_size((int64_t)most).text);
}

struct outcome needs_compile(const struct state *state, JobRecord *job, const struct queue *queue)
{
    const struct queue *first = state_queue(state, job->first_queue);
    Needs *needs = WIRE_NEW(needs);
    struct compiler compiler = {state, job->spec, needs, {queue->record->policy}, 1};

    if (first && first != queue)
        compiler.sources[compiler.source_count++] = first->record->policy;
    compiler.sources[compiler.source_count++] = state->server->policy;
    wire_free(job->needs);
    job->needs = needs;
    job->walltime_s = time_limit(&compiler, "walltime");
    job->cput_s = time_limit(&compiler, "cput");
    needs->abilities = job->spec->abilities | (*job->spec->input_path ? ABILITY_SLURM : 0) |
                       (*job->spec->stage_in || *job->spec->stage_out ? ABILITY_STAGE : 0);

    struct outcome outcome = make_chunks(&compiler);
    const Amount *place = needs->tasks || job->spec->n_components
                              ? amounts_find(AMOUNTS(job->spec, resources), "place")
                              : asked_or_default(&compiler, "place");

    if (!refused(&outcome))
        outcome = take_asked(&compiler);
    if (!refused(&outcome) && place)
        outcome = take_place(state, needs, place);

    struct outcome warning = format_has(state, 2) && !needs->tasks && !job->spec->n_components
                                 ? forget_zero_memory(needs)
                                 : done();

    needs->exclusive |= needs->unit == UNIT__HOST;
    for (size_t i = 0; i < compiler.source_count && !refused(&outcome); i++)
        take_defaults(&compiler, compiler.sources[i]);
    for (size_t i = 0; i < needs->n_chunks && !refused(&outcome); i++)
        outcome = complete_chunk(needs, needs->chunks[i]);
    return refused(&outcome) ? outcome : with_warning(check_chunks_bytes(state, needs), warning);
}

int64_t needs_ncpus(const Needs *needs, const struct fit *fit)
{
    int64_t ncpus = 0;

    if (!fit && needs->unit == UNIT__NODE_OF_TASKS)
        return tasks_least_total(needs->tasks, needs->tasks->nodes).ncpus;
    for (size_t i = 0; !fit && i < needs->n_chunks; i++)
        ncpus += needs->chunks[i]->count * needs->chunks[i]->ncpus;
    for (size_t i = 0; fit && i < fit->count; i++)
        ncpus += fit->pieces[i].count * fit->pieces[i].ncpus;
    return ncpus;
}

struct resources needs_total(const Needs *needs, const struct fit *fit)
{
    struct resources total = {{[NCPUS] = needs_ncpus(needs, fit)}};

    for (size_t i = 0; i < (fit ? fit->count : needs->n_chunks); i++) {
        const Chunk *chunk = needs->chunks[fit ? fit->pieces[i].chunk : i];
        int64_t count = fit ? fit->pieces[i].count : chunk->count;

        total.of[MEM] += count * (fit ? fit->pieces[i].mem_bytes : chunk->mem_bytes);
        amounts_count(AMOUNTS(chunk, amounts), total.of, count);
        total.of[NGPUS] += fit ? fit->pieces[i].extra_gpus : 0;
    }
    if (!fit && needs->unit == UNIT__NODE_OF_TASKS) {
        struct task_share least = tasks_least_total(needs->tasks, needs->tasks->nodes);

        total.of[MEM] = least.mem_bytes;
        total.of[NGPUS] = MAX(total.of[NGPUS], least.ngpus);
    }
    amounts_count(AMOUNTS(needs, amounts), total.of, 1);
    return total;
}

static void count_uses(struct state *state, struct amounts list, int64_t times)
{
    for (size_t i = 0; i < list.count; i++) {
        struct definition *definition = tree_find(&state->definitions, &list.all[i]->name);

        if (definition)
            definition->uses += times;
    }
}

void needs_count_uses(struct state *state, const Needs *needs, int64_t times)
{
    count_uses(state, AMOUNTS(needs, amounts), times);
    for (size_t i = 0; i < needs->n_chunks; i++)
        count_uses(state, AMOUNTS(needs->chunks[i], amounts), times);
}
