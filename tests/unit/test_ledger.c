/* test_ledger.c - steps come and go at random, and no two may ever have one CPU or GPU. */
#include "base/alloc.h"
#include "step/ledger.h"
#include "step/ranks.h"
#include "unit/world.h"

enum {
    NODES = 4,
    MOST_UNITS = 8,
    PLACES = 6,
};

static unsigned seed = 1;

static int64_t up_to(int most)
{
    return rand_r(&seed) % (most + 1);
}

static StepSpec *some_spec(void)
{
    StepSpec *spec = WIRE_NEW(step_spec);
    StepWish *wish = WIRE_NEW(step_wish);

    wish->tasks = 1 + up_to(9);
    wish->max_nodes = wish->min_nodes = up_to(NODES);
    wish->cpus_per_task = up_to(2);
    wish->gpus_per_task = up_to(3) == 0;
    wish->mem_bytes_per_node = 40 * up_to(2);
    wish->packs = up_to(3) == 0;
    spec->plane = up_to(3);
    APPEND(spec->wishes, spec->n_wishes, wish);
    return spec;
}

static void check_whole(const StepLaunch *step)
{
    const StepWish *wish = step->spec->wishes[0];
    struct ranks ranks = ranks_of(step, step->spec->plane);
    uint32_t counts[NODES] = {0};

    assert_int_equal(ranks.count, wish->tasks);
    for (uint32_t rank = 0; rank < ranks.count; rank++)
        counts[ranks.nodes[rank]]++;
    for (size_t i = 0; i < step->n_shares; i++) {
        assert_true(counts[i] > 0 && counts[i] == step->task_counts[i]);
        assert_int_equal(step->shares[i]->n_cpus, counts[i] * step->shares[i]->cpus_per_task);
        assert_int_equal(step->shares[i]->n_gpus, counts[i] * wish->gpus_per_task);
    }
    free(ranks.nodes);
}

static void check_apart(StepLaunch *const *steps)
{
    int cpus[NODES][MOST_UNITS] = {0}, gpus[NODES][MOST_UNITS] = {0};
    int64_t mem_bytes[NODES] = {0};

    for (size_t place = 0; place < PLACES; place++) {
        for (size_t i = 0; steps[place] && i < steps[place]->n_shares; i++) {
            const StepShare *share = steps[place]->shares[i];

            for (size_t j = 0; j < share->n_cpus; j++)
                assert_int_equal(cpus[share->job_node][share->cpus[j]]++, 0);
            for (size_t j = 0; j < share->n_gpus; j++)
                assert_int_equal(gpus[share->job_node][share->gpus[j]]++, 0);
            assert_true((mem_bytes[share->job_node] += share->mem_bytes) <= 100);
        }
    }
}

static void end_step(struct ledger *ledger, StepLaunch **step)
{
    if (*step)
        ledger_release(ledger, (*step)->spec, *step);
    wire_free(*step);
    *step = NULL;
}

static void steps_get_all_they_ask_for_share_nothing_and_never_wait_for_ever(void **unused)
{
    static const char *const names[NODES] = {"a", "b", "c", "d"};
    StepLaunch *steps[PLACES] = {0};
    struct ledger ledger = {0};
    int granted = 0;

    (void)unused;
    for (int64_t i = 0; i < NODES; i++)
        ledger_add(&ledger, names[i], (struct node_holding){0, 2 + 2 * i, i, 100});
    for (int turn = 0; turn < 20000; turn++) {
        StepLaunch **step = &steps[up_to(PLACES - 1)];
        StepSpec *spec = some_spec();

        end_step(&ledger, step);
        if (!ledger_admits(&ledger, spec, &(struct error){0})) {
            wire_free(spec);
            continue;
        }
        for (size_t other = 0; !(*step = ledger_grant(&ledger, spec)); other++) {
            assert_true(other < PLACES);
            end_step(&ledger, &steps[other % PLACES]);
        }
        (*step)->spec = spec;
        check_whole(*step);
        check_apart(steps);
        granted++;
    }
    assert_true(granted > 5000);
    ARRAY_EACH (step, steps)
        end_step(&ledger, step);
    ledger_free(&ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_get_all_they_ask_for_share_nothing_and_never_wait_for_ever),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
