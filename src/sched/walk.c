#include "sched/walk.h"

#include "base/alloc.h"
#include "model/accounts/fair_share.h"
#include "model/accounts/tally.h"
#include "model/jobs/pending_queue.h"
#include "model/policy/queue.h"
#include <sys/param.h>

/* A running job counts as if it had run this much longer, so that jobs which start together are
 * shared out too. */
#define LOOK_AHEAD_MS (INT64_C(60) * 1000)

struct mark {
    uint64_t lane; /* its serial, or 0 in a walk by length */
    struct rank rank;
};

struct started {
    const char *party;
    int64_t ncpus;
    struct tree_link link;
};

struct turn {
    struct rank rank;
    int64_t queue_priority;
    double group, user;      /* their standings; the lower, the sooner */
    const struct lane *lane; /* NULL in a walk by length */
    const struct job *job;
    bool leads; /* the job is its shape's first, so the lane's next shape follows */
    struct tree_link link;
};

struct standings standings_new(const struct state *state, int64_t now_ms)
{
    return (struct standings){state, now_ms, TREE(struct started, link, by_text)};
}

static void add_started(struct standings *standings, const struct usage *usage, int64_t ncpus)
{
    struct started *started = tree_find(&standings->started, usage);

    if (!started) {
        started = NEW(struct started);
        started->party = usage->party;
        tree_insert(&standings->started, started);
    }
    started->ncpus += ncpus;
}

void standings_add(struct standings *standings, const struct job *job, int64_t ncpus)
{
    const struct lane *lane = job->shape->lane;

    if (lane->user) {
        add_started(standings, lane->group, ncpus);
        add_started(standings, lane->user, ncpus);
    }
}

void standings_free(struct standings *standings)
{
    while (tree_count(&standings->started) > 0)
        free(tree_pop(&standings->started));
}

static double standing(const struct standings *standings, const struct usage *usage)
{
    const struct started *started = tree_find(&standings->started, usage);
    int64_t ncpus = usage->millicores / 1000 + (started ? started->ncpus : 0);

    return ((double)usage_core_ms(standings->state, usage, standings->now_ms) +
            (double)(ncpus * LOOK_AHEAD_MS)) /
           (double)usage->shares;
}

static bool is_fair(const struct turn *turn)
{
    return turn->lane && turn->lane->user;
}

static struct turn turn_in(const struct standings *standings, const struct lane *lane)
{
    struct turn turn = {.lane = lane, .queue_priority = lane ? lane->queue->record->priority : 0};

    if (lane && lane->user) {
        turn.group = standing(standings, lane->group);
        turn.user = standing(standings, lane->user);
    }
    return turn;
}

/* Standings count only between two lanes that both go by fair shares. */
static int compare_lanes(const struct turn *a, const struct turn *b)
{
    if (a->queue_priority != b->queue_priority)
        return COMPARE(b->queue_priority, a->queue_priority);
    if (!is_fair(a) || !is_fair(b))
        return 0;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->user, b->user);
}

static int by_turn(const void *a, const void *b)
{
    int order = compare_lanes(a, b);

    return order ? order : by_rank(a, b);
}

/* A shape's jobs are in the order of their age, so those that are ahead are found by halving. */
static size_t count_ahead_in_shape(const struct state *state, const struct shape *shape,
                                   const struct rank *own)
{
    struct job probe = {.rank = {shape->first->rank.priority, 0, own->id}};
    int64_t ahead_ms = shape->first->rank.turn_ms - 1,
            behind_ms = MAX(state->server->now_ms, own->turn_ms) + 1;

    while (tree_count(&shape->jobs) > 1 && ahead_ms + 1 < behind_ms) {
        probe.rank.turn_ms = ahead_ms + (behind_ms - ahead_ms) / 2;

        struct rank rank = rank_in_shape(state, shape, probe.rank);

        *(by_rank(&rank, own) < 0 ? &ahead_ms : &behind_ms) = probe.rank.turn_ms;
    }
    probe.rank.turn_ms = behind_ms;
    probe.rank.id = behind_ms == own->turn_ms ? own->id : 0;
    return MAX(tree_count(&shape->jobs) > 1 ? tree_count_before(&shape->jobs, &probe) : 0, 1);
}

static size_t count_ahead_in(const struct state *state, const struct lane *lane,
                             const struct job *job)
{
    struct job probe = {.rank = job == job->shape->first ? job->shape->in_lane.rank
                                                         : rank_now(state, job)};
    size_t count = 0;

    if (queue_job_order(state, lane->queue) != MULTIFACTOR)
        return tree_count_before(&lane->jobs, &probe);
    for (const struct place *place = tree_first(&lane->places);
         place && by_rank(place, &probe.rank) < 0; place = tree_after(&lane->places, place))
        count += count_ahead_in_shape(state, place->shape, &probe.rank);
    return count;
}

size_t count_ahead(const struct standings *standings, const struct job *job)
{
    struct turn own = turn_in(standings, job->shape->lane);
    size_t count = 0;

    TREE_EACH (const struct lane, lane, &standings->state->lanes) {
        struct turn other = turn_in(standings, lane);
        int order = compare_lanes(&other, &own);

        if (order <= 0)
            count += order ? tree_count(&lane->jobs) : count_ahead_in(standings->state, lane, job);
    }
    return count;
}

static void add_to_key(struct text *key, uint64_t number)
{
    char letters[2 * sizeof number];

    for (size_t i = sizeof letters; i-- > 0; number >>= 4)
        letters[i] = (char)('a' + (number & 15));
    text_add(key, letters, sizeof letters);
}

/* Standings are taken at the end of this minute, so that all pages of a listing have the same. */
char *order_key_of(const struct state *state, const struct job *job, int64_t now_ms)
{
    struct standings standings =
        standings_new(state, now_ms - now_ms % LOOK_AHEAD_MS + LOOK_AHEAD_MS);
    struct rank rank = rank_now(state, job);
    struct text key = {0};

    text_append(&key, record_of(job)->holds ? "z" : record_of(job)->bump ? "a" : "b");
    if (queue_job_order(state, job->queue) == BY_FAIR_SHARE && !record_of(job)->bump) {
        add_to_key(&key, (uint64_t)standing(&standings, job->parties->group));
        add_to_key(&key, (uint64_t)standing(&standings, job->parties->user));
    }
    add_to_key(&key, (uint64_t)(INT64_MAX / 2 - rank.priority));
    add_to_key(&key, (uint64_t)(rank.turn_ms == NEVER ? turn_ms_of(record_of(job)) : rank.turn_ms));
    return text_take(&key);
}

static void add_turn(struct walk *walk, const struct lane *lane, const struct job *job, bool leads)
{
    struct turn *turn = NEW(struct turn);

    *turn = turn_in(walk->standings, lane);
    turn->rank = !lane   ? rank_by_length(job)
                 : leads ? job->shape->in_lane.rank
                         : rank_now(walk->standings->state, job);
    turn->job = job;
    turn->leads = leads;
    tree_insert(is_fair(turn) ? &walk->fair : &walk->plain, turn);
}

static const struct tree *places_of(const struct walk *walk, const struct lane *lane)
{
    return lane ? &lane->places : &walk->standings->state->shortest;
}

static void add_place(struct walk *walk, const struct lane *lane, const struct place *place)
{
    if (place)
        add_turn(walk, lane, place->shape->first, true);
}

static void begin_lane(struct walk *walk, const struct lane *lane, const struct bookmark *from)
{
    const struct mark *mark = from && from->mark_count
                                  ? bsearch(&(uint64_t){lane ? lane->serial : 0}, from->marks,
                                            from->mark_count, sizeof *mark, by_number)
                                  : NULL;

    if (!from || (lane && lane->serial > from->last_serial))
        add_place(walk, lane, tree_first(places_of(walk, lane)));
    else if (mark)
        add_place(walk, lane, tree_at_least(places_of(walk, lane), &mark->rank));
}

struct beginning {
    struct walk *walk;
    const struct bookmark *from;
};

static void begin_each_lane(void *context, void *lane)
{
    const struct beginning *beginning = context;

    begin_lane(beginning->walk, lane, beginning->from);
}

void walk_begin(struct walk *walk, const struct standings *standings, bool by_length,
                const struct bookmark *from)
{
    *walk = (struct walk){standings, TREE(struct turn, link, by_turn),
                          TREE(struct turn, link, by_turn)};
    if (by_length)
        begin_lane(walk, NULL, from);
    else
        tree_visit(&standings->state->lanes, begin_each_lane, &(struct beginning){walk, from});
}

static void finish_turn(struct walk *walk)
{
    const struct turn *turn = walk->turn;

    if (turn && turn->leads)
        add_place(walk, turn->lane, tree_after(places_of(walk, turn->lane), &turn->rank));
    free(walk->turn);
    walk->turn = NULL;
}

/* Standings only rise in a pass, so it is enough to bring the first turn up to date. */
static const struct turn *first_fair(struct walk *walk)
{
    for (struct turn *turn; (turn = tree_first(&walk->fair));) {
        struct turn now = turn_in(walk->standings, turn->lane);

        if (compare_lanes(turn, &now) == 0)
            return turn;
        tree_pop(&walk->fair);
        turn->group = now.group;
        turn->user = now.user;
        tree_insert(&walk->fair, turn);
    }
    return NULL;
}

const struct job *walk_next(struct walk *walk)
{
    finish_turn(walk);

    const struct turn *plain = tree_first(&walk->plain);
    const struct turn *fair = first_fair(walk);

    walk->turn =
        tree_pop(!plain || (fair && by_turn(fair, plain) < 0) ? &walk->fair : &walk->plain);
    return walk->turn ? walk->turn->job : NULL;
}

void walk_follow(struct walk *walk, bool again)
{
    const struct job *job = walk->turn->job;
    const struct job *next = again ? job : tree_after(&job->shape->jobs, job);

    if (next)
        add_turn(walk, walk->turn->lane, next, false);
}

void walk_skip_lane(struct walk *walk)
{
    if (walk->turn->lane)
        walk->turn->leads = false;
}

static struct turn *pop_any(struct walk *walk)
{
    return tree_pop(tree_count(&walk->plain) ? &walk->plain : &walk->fair);
}

void walk_end(struct walk *walk)
{
    free(walk->turn);
    for (struct turn *turn; (turn = pop_any(walk));)
        free(turn);
}

static int by_lane_then_rank(const void *left, const void *right)
{
    const struct mark *a = left;
    const struct mark *b = right;

    return a->lane != b->lane ? COMPARE(a->lane, b->lane) : by_rank(&a->rank, &b->rank);
}

void walk_mark(struct walk *walk, struct bookmark *bookmark)
{
    struct mark *marks = NULL;
    size_t count = 0;

    finish_turn(walk);
    for (struct turn *turn; (turn = pop_any(walk)); free(turn))
        APPEND(marks, count, ((struct mark){turn->lane ? turn->lane->serial : 0, turn->rank}));
    if (count)
        qsort(marks, count, sizeof *marks, by_lane_then_rank);
    bookmark->last_serial = walk->standings->state->last_serial;
    bookmark->marks = marks;
    bookmark->mark_count = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || marks[i].lane != marks[bookmark->mark_count - 1].lane)
            marks[bookmark->mark_count++] = marks[i];
}
