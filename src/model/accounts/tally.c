#include "model/accounts/tally.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "model/accounts/fair_share.h"
#include "model/accounts/qos.h"
#include "model/resources/needs.h"
#include "model/state/format.h"
#include "model/state/job_state.h"

void party_of(const JobRecord *job, int which, struct party *party)
{
    const char *const names[] = {[ITS_USER] = job->owner,
                                 [ITS_GROUP] = job->spec->group,
                                 [EVERYONE] = "PBS_ALL",
                                 [ITS_ACCOUNT] = *job->account ? job->account : ROOT_ACCOUNT,
                                 [ITS_QOS] = *job->qos ? job->qos : NORMAL_QOS};
    size_t length = strnlen(names[which], MAX_USER_LENGTH);

    party->text[0] = PARTY_LETTERS[which];
    party->text[1] = ':';
    memcpy(party->text + 2, names[which], length);
    party->text[2 + length] = '\0';
}

struct tree tallies_new(void)
{
    return TREE(struct tally, link, by_text);
}

void tallies_free(struct tree *tallies)
{
    while (tree_count(tallies) > 0)
        free(tree_pop(tallies));
}

void tally_add(struct tally *to, const struct tally *part, int64_t times)
{
    for (int job_state = 0; job_state < LIVE_STATES; job_state++)
        to->jobs[job_state] += times * part->jobs[job_state];
    resources_add(&to->held, &part->held, times);
}

static int by_members(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct parties, user));
}

struct tree parties_new(void)
{
    return TREE(struct parties, link, by_members);
}

static void find_tally(struct parties *parties, struct tree *tallies, const JobRecord *job,
                       int which)
{
    struct party party;

    party_of(job, which, &party);

    struct tally *tally = tree_find(tallies, &(const char *){party.text});

    if (!tally) {
        tally = allocate(1, sizeof *tally + strlen(party.text) + 1);
        tally->party = memcpy(tally->name, party.text, strlen(party.text));
        tree_insert(tallies, tally);
    }
    parties->tallies[parties->tally_count++] = tally;
}

static struct usage *usage_of_party(struct state *state, const JobRecord *job, int which)
{
    struct party party;

    party_of(job, which, &party);
    return usage_of(state, party.text);
}

static struct parties *add_parties(struct state *state, const struct parties *members,
                                   const JobRecord *job)
{
    struct parties *parties = NEW(struct parties);

    *parties = *members;
    parties->user = usage_of_party(state, job, ITS_USER);
    for (int which = 0; which < PARTY_COUNT; which++) {
        find_tally(parties, &parties->queue->tallies, job, which);
        if (which == ITS_GROUP || which == ITS_QOS)
            continue;
        find_tally(parties, &parties->qos->tallies, job, which);
        if (parties->queue_qos)
            find_tally(parties, &parties->queue_qos->tallies, job, which);
    }
    tree_insert(&state->parties, parties);
    return parties;
}

static void count_job(struct parties *parties, int64_t times)
{
    parties->jobs += (size_t)times;
    parties->association->account->jobs += times;
    parties->qos->jobs += times;
    if (parties->queue_qos)
        parties->queue_qos->jobs += times;
}

void parties_join(struct state *state, struct job *job)
{
    const JobRecord *record = record_of(job);
    struct parties members = {job->queue, qos_of(state, record), queue_qos_of(state, record),
                              association_for(state, account_of(state, record), record->owner),
                              usage_of_party(state, record, ITS_GROUP)};

    job->parties = tree_find(&state->parties, &members);
    if (!job->parties)
        job->parties = add_parties(state, &members, record);
    count_job(job->parties, 1);
}

void parties_leave(struct state *state, struct job *job)
{
    count_job(job->parties, -1);
    if (job->parties->jobs == 0) {
        tree_remove(&state->parties, job->parties);
        free(job->parties);
    }
    job->parties = NULL;
}

/* A node may change its size under a job, so what that holds is settled at its start. */
struct resources job_held(const struct state *state, const JobRecord *job, const struct fit *fit)
{
    struct resources held = needs_total(job->needs, fit);
    int64_t ncpus = 0, ngpus = 0;

    if (job->attempt->tariff) {
        ncpus = job->attempt->tariff->ncpus;
        ngpus = job->attempt->tariff->ngpus;
    } else if (fit && job->needs->exclusive && !job_holds_resources(job) && format_has(state, 2)) {
        EACH_PIECE (piece, fit) {
            ncpus += piece->opens * piece->node->capacity.of[NCPUS];
            ngpus += piece->opens * piece->node->capacity.of[NGPUS];
        }
    }
    held.of[NCPUS] = MAX(held.of[NCPUS], ncpus);
    held.of[NGPUS] = MAX(held.of[NGPUS], ngpus);
    return held;
}

static void count_in(struct tally *tally, const struct job *job, const struct resources *held,
                     int64_t times)
{
    tally->jobs[record_of(job)->state] += times * job->weight;
    if (job_holds_cpus(record_of(job)))
        resources_add(&tally->held, held, times);
}

void tally_job(const struct state *state, const struct job *job, int64_t times)
{
    const struct parties *parties = job->parties;
    struct resources held = job_holds_cpus(record_of(job))
                                ? job_held(state, record_of(job), &job->fit)
                                : (struct resources){0};

    for (size_t i = 0; i < parties->tally_count; i++)
        count_in(parties->tallies[i], job, &held, times);
    EACH_ASSOCIATION_UP (level, state, parties->association)
        count_in(level->tally, job, &held, times);
}
