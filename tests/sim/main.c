/* main.c - run seeds, each in a process of its own, and sum up what they covered.
 *
 *     sim [SCENARIO] FIRST COUNT [PROCESSES]
 *     sim [SCENARIO] SEED                      tells that seed's story */
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "sim/sim.h"

enum {
    MAX_TOPICS = 256,
    SETTLE_MS = 90000,
    LOOK_MS = 20,
    MAX_STEPS = 3000000,
    MAX_FAILURES = 10,
};

/* Shared by all seeds. A literal has the same address in each. */
struct coverage {
    _Atomic(const char *) topic;
    atomic_long count;
};

struct sim sim;
static struct coverage *coverage;

static void add_coverage(const char *what, long amount)
{
    for (size_t slot = (uintptr_t)what % MAX_TOPICS;; slot = (slot + 1) % MAX_TOPICS) {
        const char *found = coverage[slot].topic;

        if (found == what ||
            (!found && (atomic_compare_exchange_strong(&coverage[slot].topic, &found, what) ||
                        found == what))) {
            coverage[slot].count += amount;
            return;
        }
    }
}

void cover(const char *what)
{
    add_coverage(what, 1);
}

__attribute__((format(printf, 1, 0))) static void tell(const char *format, va_list arguments)
{
    printf("%7" PRId64 " %-9s", sim.now_ms, sim.current ? sim.current->identity.name : "");
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
}

void trace(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (sim.verbose)
        tell(format, arguments);
    va_end(arguments);
}

void violation(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    tell(format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

/* The daemons' own words say when they are at something delicate. */
void log_line(const char *format, ...)
{
    static const char *const moments[][2] = {
        {"%s in term", "changes of leadership"},
        {"sending %s a snapshot", "snapshots sent"},
        {"installed a snapshot", "snapshots installed"},
        {"the leader, %s, is gone", "leaders found gone"},
        {"handing over", "handovers"},
        {"this head's state differs from the majority", "states outvoted"},
        {"taking over", "takeovers"},
        {"%s %s", "changes of members"},
    };
    va_list arguments;

    ARRAY_EACH (moment, moments) {
        if (starts_with(format, (*moment)[0])) {
            cover((*moment)[1]);
            provoke();
        }
    }
    va_start(arguments, format);
    if (sim.verbose)
        tell(format, arguments);
    va_end(arguments);
}

void die(int status, const char *format, ...)
{
    /* The format has risen while this head was no member. */
    bool is_too_old = starts_with(format, "the cluster uses format") && sim.current->was_removed;
    va_list arguments;

    va_start(arguments, format);
    if (sim.verbose || (!sim.current->write_failed && !is_too_old))
        tell(format, arguments);
    va_end(arguments);
    if (status != EXIT_NEEDS_ADMIN || (!sim.current->write_failed && !is_too_old))
        violation("a daemon has died, and its disk is not full");
    cover(is_too_old ? "heads that were too old to rejoin"
                     : "heads that stepped aside for a full disk");
    if (is_too_old)
        sim.current->newest_format++;
    longjmp(sim.daemon_died, 1);
}

static void run_step(void)
{
    static long steps;

    if (setjmp(sim.daemon_died)) {
        knock_out(sim.current, false);
    } else {
        struct box *box = step();

        if (box && box->head)
            check_head(box);
    }
    sim.current = NULL;
    if (++steps > MAX_STEPS)
        violation("something spins");
}

void run_until(int64_t end_ms)
{
    while (sim.now_ms < end_ms)
        run_step();
}

void await(bool (*is_so)(void), int64_t within_ms, const char *what)
{
    for (int64_t deadline_ms = sim.now_ms + within_ms; !is_so(); run_step())
        if (sim.now_ms > deadline_ms)
            violation("waited %" PRId64 " ms in vain for %s", within_ms, what);
}

static void play_random_faults(void)
{
    sim.nodes_may_fail = chance(50);
    build_cluster(some_layout());
    start_users();
    start_faults();
    run_until(between(2000, 5000));

    trace("the faults end");
    end_faults();
    for (int64_t deadline_ms = sim.now_ms + SETTLE_MS; !has_settled();
         run_until(sim.now_ms + LOOK_MS)) {
        if (sim.now_ms > deadline_ms) {
            trace_unfinished_jobs();
            violation("the cluster does not recover; %zu requests are unanswered",
                      unanswered_requests());
        }
    }
    check_finished_jobs(leading_box()->head->state);
}

static const struct scenario {
    const char *name;
    void (*play)(void);
} scenarios[] = {
    {"random-faults", play_random_faults},
    {"split-brain", play_split_brain},
    {"checkpoint-during-snapshot", play_checkpoint_during_snapshot},
    {"crash-on-slow-disks", play_crash_on_slow_disks},
    {"crash-after-restart", play_crash_after_restart},
};

static const struct scenario *scenario_named(const char *name)
{
    ARRAY_EACH (scenario, scenarios)
        if (same(scenario->name, name))
            return scenario;
    violation("there is no scenario %s", name);
}

static int by_topic(const void *left, const void *right)
{
    const char *a = ((const struct coverage *)left)->topic;
    const char *b = ((const struct coverage *)right)->topic;

    return strcmp(a ? a : "", b ? b : "");
}

static void print_coverage(void)
{
    qsort(coverage, MAX_TOPICS, sizeof *coverage, by_topic);
    for (size_t i = 0; i < MAX_TOPICS; i++)
        if (coverage[i].topic)
            printf("%12ld  %s\n", coverage[i].count, coverage[i].topic);
}

static bool seed_passes(const struct scenario *scenario, uint64_t seed)
{
    pid_t child = fork();
    int status = -1;

    if (child == 0) {
        sim.seed = seed;
        sim.delay_ms = 2;
        events_init();
        scenario->play();
        add_coverage("milliseconds simulated", sim.now_ms);
        trace("all is well");
        _exit(0);
    }
    waitpid(child, &status, 0);
    if (status)
        printf("seed %" PRIu64 " has FAILED; see it with: make sim SCENARIO=%s SEED=%" PRIu64 "\n",
               seed, scenario->name, seed);
    fflush(stdout);
    return status == 0;
}

int main(int argc, char **argv)
{
    bool is_named = argc > 1 && isalpha(*argv[1]);
    const struct scenario *scenario = is_named ? scenario_named(argv[1]) : scenarios;

    argc -= is_named;
    argv += is_named;

    uint64_t first = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    uint64_t count = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    long processes = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    int64_t start_ms = monotonic_ms();
    struct {
        struct coverage coverage[MAX_TOPICS];
        atomic_ulong taken, passed, failed;
    } *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    coverage = shared->coverage;
    sim.verbose = argc == 2;
    for (long i = 0; i < processes; i++) {
        if (fork() != 0)
            continue;
        for (uint64_t next; shared->failed < MAX_FAILURES && (next = shared->taken++) < count;)
            ++*(seed_passes(scenario, first + next) ? &shared->passed : &shared->failed);
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    if (count > 1 && scenario == scenarios) {
        print_coverage();
        printf("%.0f seeds a second\n", 1000.0 * (double)(shared->passed + shared->failed) /
                                            (double)(monotonic_ms() - start_ms));
    }
    printf("sim: %lu passed, %lu failed\n", shared->passed, shared->failed);
    return shared->passed != count;
}
