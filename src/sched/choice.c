/* choice.c - the record of why a job got its nodes, kept with the job so that any head can tell. */
#include "base/alloc.h"
#include "model/placement/node_score.h"
#include "model/placement/node_summary.h"
#include "model/placement/shortage.h"
#include "sched/pass.h"

enum {
    MAX_RUNNERS_UP = 3
};

struct contest {
    const struct fit_request *request;
    const struct room *room;
    size_t chunk;
    struct node_score winner;                     /* the least good of those that won */
    struct node_score losers[MAX_RUNNERS_UP + 1]; /* that had room, the best first */
    size_t loser_count;
    const struct node *unfit[MAX_RUNNERS_UP];
    size_t unfit_count;
};

static void add_loser(struct contest *contest, struct node_score score)
{
    size_t i = contest->loser_count;

    for (; i > 0 && by_node_score(&score, &contest->losers[i - 1]) < 0; i--)
        contest->losers[i] = contest->losers[i - 1];
    contest->losers[i] = score;
    contest->loser_count += contest->loser_count < MAX_RUNNERS_UP;
}

static bool has_room(const struct contest *contest, const struct node *node)
{
    return parts_on(contest->request, contest->chunk, node, room_on(contest->room, node), false) >
           0;
}

static void hold_contest(struct contest *contest, const struct fit *fit)
{
    const struct fit_request *request = contest->request;
    const struct room *room = contest->room;
    struct memory_baseline plain = memory_baseline_for(request, room);
    bool *won = NEW_ARRAY(bool, room->count);

    EACH_PIECE (piece, fit) {
        struct node_score score =
            node_score_of(request, contest->chunk, piece->node, room_on(room, piece->node), plain);

        won[piece->node->index] = true;
        if (piece->chunk == contest->chunk &&
            (!contest->winner.node || by_node_score(&score, &contest->winner) > 0))
            contest->winner = score;
    }
    EACH_STRETCH (alike, request, contest->chunk, room) {
        for (size_t i = alike.first, tried = 0;
             i < alike.first + alike.count && tried < MAX_RUNNERS_UP; tried += !won[i++])
            if (!won[i] && has_room(contest, room->nodes[i]))
                add_loser(contest, node_score_of(request, contest->chunk, room->nodes[i],
                                                 room_on(room, room->nodes[i]), plain));
    }
    for (size_t i = 0;
         i < room->count && contest->loser_count + contest->unfit_count < MAX_RUNNERS_UP; i++)
        if (!won[i] && node_serves(room->nodes[i], request->partition) &&
            !has_room(contest, room->nodes[i]))
            contest->unfit[contest->unfit_count++] = room->nodes[i];
    free(won);
}

static void tell_of_unfit(struct text *to, const struct pass *pass, const struct job *job,
                          const struct contest *contest, const struct node *node)
{
    struct obstacle obstacle =
        node_obstacle(contest->request, contest->chunk, node, room_on(&pass->room, node));

    if (obstacle.hindrance)
        tell_obstacle(to, node, obstacle);
    else
        text_printf(to, has_closures(pass->state, record_of(job))
                            ? "was reserved, or kept for a job that is ahead of it"
                            : "was kept for a job that is ahead of it");
}

Choice *describe_choice(const struct pass *pass, const struct fit_request *request,
                        const struct room *room, const struct start *start)
{
    struct contest contest = {request, room, start->fit.pieces[0].chunk};
    Choice *choice = WIRE_NEW(choice);

    wire_set(&choice->node_order, POLICY_TEXT(pass->state, start->job->queue, node_order));
    choice->backfilled_past = start->backfilled_past;
    choice->leaves = (int64_t)count_leaves(&node_summary_of(pass->state)->topology, &start->fit);
    if (choice->leaves)
        wire_adopt(&choice->lowest_switch, switch_above(&start->fit));
    for (size_t i = 0; i < start->victim_count; i++)
        APPEND(choice->victims, choice->n_victims, start->victims[i]->id);
    if (room->count > 1)
        hold_contest(&contest, &start->fit);
    for (size_t i = 0; i < contest.loser_count + contest.unfit_count && i < MAX_RUNNERS_UP; i++) {
        bool had_room = i < contest.loser_count;
        const struct node *node =
            had_room ? contest.losers[i].node : contest.unfit[i - contest.loser_count];
        struct text why = {0};

        text_printf(&why, "%s ", node->name);
        if (!had_room)
            tell_of_unfit(&why, pass, start->job, &contest, node);
        else if (choice->leaves && by_node_score(&contest.losers[i], &contest.winner) < 0)
            text_printf(&why, "is under %s, which suited it less",
                        *node->record->switch_path ? node->record->switch_path : "no switch");
        else if (by_node_score(&contest.losers[i], &contest.winner) < 0)
            text_printf(&why, "had room for one chunk, but not in a way that suited the others");
        else
            tell_why_it_lost(&why, request, &contest.losers[i], &contest.winner);
        APPEND(choice->runners_up, choice->n_runners_up, text_take(&why));
    }
    return choice;
}
