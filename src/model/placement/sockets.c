#include "model/placement/sockets.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "model/placement/fit.h"
#include "model/placement/node_state.h"
#include "model/placement/occupy.h"
#include "model/placement/room.h"
#include "model/placement/typed_gpus.h"
#include "model/state/format.h"
#include "model/state/job_state.h"

struct socket_room {
    int64_t ncpus, ngpus;
};

/* One job's choice on one node. */
struct seating {
    struct socket_room free[MAX_SOCKETS], missing;
    Share *share;
};

static bool has_tracked_sockets(const struct state *state, const struct node *node)
{
    return node_sockets(node) > 1 && node_sockets(node) <= MAX_SOCKETS && format_has(state, 2);
}

static struct socket_room room_at(const struct node *node, size_t socket)
{
    const AgentRecord *agent = node->record->agent;
    int64_t ngpus = agent && socket < agent->n_socket_gpus ? agent->socket_gpus[socket] : 0;

    return (struct socket_room){
        MAX(node->capacity.of[NCPUS] / node_sockets(node) - node->socket_cpus[socket], 0),
        MAX(MIN(ngpus, MAX_CPUS) - node->socket_gpus[socket], 0)};
}

/* The higher, the better: one that has all that is missing, and then the one that has most of it.
 */
static int64_t merit(const struct seating *seating, size_t socket)
{
    struct socket_room free = seating->free[socket], missing = seating->missing;
    int64_t ngpus = MIN(free.ngpus, missing.ngpus), ncpus = MIN(free.ncpus, missing.ncpus);
    bool is_ours = seating->share->socket_cpus[socket] > 0 && ncpus > 0;

    return ((ngpus * 2 + is_ours) * (MAX_CPUS + 1) + ncpus) * (MAX_CPUS + 1) -
           (ngpus + ncpus ? free.ncpus : 0);
}

/* Returns false if no socket has anything that is missing. A socket's CPUs go with its GPUs. */
static bool take_best_socket(struct seating *seating)
{
    struct socket_room *missing = &seating->missing;
    size_t best = 0;

    for (size_t socket = 1; socket < seating->share->n_socket_cpus; socket++)
        best = merit(seating, socket) > merit(seating, best) ? socket : best;

    struct socket_room *free = &seating->free[best];
    int64_t ngpus = MIN(free->ngpus, missing->ngpus);
    int64_t ncpus =
        MIN(free->ncpus,
            ngpus > 0 ? howmany(missing->ncpus * ngpus, MAX(missing->ngpus, 1)) : missing->ncpus);

    seating->share->socket_cpus[best] += ncpus;
    if (ngpus)
        seating->share->socket_gpus[best] += ngpus;
    *free = (struct socket_room){free->ncpus - ncpus, free->ngpus - ngpus};
    *missing = (struct socket_room){missing->ncpus - ncpus, missing->ngpus - ngpus};
    return ncpus + ngpus > 0;
}

static bool still_fits(const struct node *node, const Share *share)
{
    for (size_t socket = 0; socket < share->n_socket_cpus; socket++)
        if (share->socket_cpus[socket] > room_at(node, socket).ncpus)
            return false;
    return share->n_socket_cpus > 0;
}

/* A job that resumes has kept its GPUs. */
static void seat(const struct node *node, Share *share, struct socket_room wanted,
                 bool by_whole_sockets)
{
    struct seating seating = {.missing = {wanted.ncpus, share->n_socket_gpus ? 0 : wanted.ngpus},
                              .share = share};
    int64_t size = node->capacity.of[NCPUS] / node_sockets(node);

    share->n_socket_cpus = 0;
    for (size_t socket = 0; socket < (size_t)node_sockets(node); socket++) {
        seating.free[socket] = room_at(node, socket);
        if (by_whole_sockets && seating.free[socket].ncpus < size)
            seating.free[socket] = (struct socket_room){0};
        APPEND(share->socket_cpus, share->n_socket_cpus, 0);
        if (seating.missing.ngpus)
            APPEND(share->socket_gpus, share->n_socket_gpus, 0);
    }
    while (take_best_socket(&seating))
        continue;
}

void choose_sockets(const struct state *state, JobRecord *job)
{
    struct fit fit;

    fit_from_shares(state, job->needs, job->attempt->shares, job->attempt->n_shares, &fit);
    EACH_PIECE (piece, &fit) {
        Share *share = job->attempt->shares[piece - fit.pieces];
        struct socket_room wanted = {0};

        if (!piece->opens || !has_tracked_sockets(state, piece->node) ||
            still_fits(piece->node, share))
            continue;
        for (const struct piece *other = piece;
             other < (job->needs->n_chunks > 1 ? fit.pieces + fit.count : piece + 1); other++) {
            wanted.ncpus += other->node == piece->node ? other->count * other->ncpus : 0;
            wanted.ngpus += other->node == piece->node ? piece_gpus(job->needs, other) : 0;
        }
        wanted.ncpus = job->needs->exclusive ? piece->node->capacity.of[NCPUS] : wanted.ncpus;
        seat(piece->node, share, wanted, job->needs->unit == UNIT__SOCKET);
    }
    fit_free(&fit);
}

void count_sockets(struct state *state, const struct job *job, int64_t times)
{
    const JobRecord *record = record_of(job);

    EACH_PIECE (piece, &job->fit) {
        const Share *share = record->attempt->shares[piece - job->fit.pieces];
        struct node *node = state->roster[piece->node->index];

        for (size_t i = 0; i < MIN(share->n_socket_cpus, MAX_SOCKETS) && job->holds_sockets; i++)
            node->socket_cpus[i] += (int32_t)(times * share->socket_cpus[i]);
        for (size_t i = 0; i < MIN(share->n_socket_gpus, MAX_SOCKETS); i++)
            node->socket_gpus[i] += (int32_t)(times * share->socket_gpus[i]);
    }
}

int64_t whole_sockets(const struct state *state, const struct node *node, int64_t free_cpus)
{
    int64_t size = node->capacity.of[NCPUS] / node_sockets(node), whole = 0;

    if (!has_tracked_sockets(state, node) || free_cpus >= node->capacity.of[NCPUS])
        return node_sockets(node);
    for (size_t socket = 0; socket < (size_t)node_sockets(node); socket++)
        whole += node->socket_cpus[socket] == 0;
    return MAX(whole - howmany(MAX(node_free_cpus(node) - free_cpus, 0), size), 0);
}

int64_t sure_sockets(const struct state *state, const struct node *node, int64_t free_cpus)
{
    int64_t held = has_tracked_sockets(state, node) ? node->capacity.of[NCPUS] - free_cpus : 0;

    return MAX(node_sockets(node) - MAX(held, 0), 0);
}

bool has_whole_sockets(const struct state *state, const Needs *needs, const struct fit *fit)
{
    EACH_PIECE (piece, fit)
        if (needs->unit == UNIT__SOCKET &&
            piece->count > whole_sockets(state, piece->node, node_free_cpus(piece->node)))
            return false;
    return true;
}
