#include "model/policy/tally.h"

#include "base/alloc.h"
#include "model/policy/fair_share.h"
#include "model/resources/needs.h"
#include "model/state/job_state.h"

void party_of(const JobRecord *job, int which, struct party *party)
{
    const char *name = which == ITS_USER    ? job->owner
                       : which == ITS_GROUP ? job->spec->group
                                            : "PBS_ALL";
    size_t length = strnlen(name, MAX_USER_LENGTH);

    party->text[0] = "ugo"[which];
    party->text[1] = ':';
    memcpy(party->text + 2, name, length);
    party->text[2 + length] = '\0';
}

bool party_has(const char *party, const JobRecord *job)
{
    return *party == 'o' || same(party + 2, *party == 'u' ? job->owner : job->spec->group);
}

static struct tally *tally_for(struct state *state, struct queue *queue, const char *party)
{
    struct tally *tally = tree_find(&queue->tallies, &party);

    if (!tally) {
        tally = allocate(1, sizeof *tally + strlen(party) + 1);
        tally->party = memcpy(tally->name, party, strlen(party));
        tally->usage = *party == 'o' ? NULL : usage_of(state, party);
        tree_insert(&queue->tallies, tally);
    }
    return tally;
}

void find_tallies(struct state *state, struct job *job)
{
    struct party party;

    for (int which = 0; which < PARTY_COUNT; which++) {
        party_of(record_of(job), which, &party);
        job->tallies[which] = tally_for(state, job->queue, party.text);
    }
}

void tally_job(const struct job *job, int64_t times)
{
    ARRAY_EACH (tally, job->tallies)
        (*tally)->jobs[record_of(job)->state] += times * job->weight;
    if (job_holds_cpus(record_of(job))) {
        struct resources held = needs_total(record_of(job)->needs, &job->fit);

        ARRAY_EACH (tally, job->tallies)
            resources_add(&(*tally)->held, &held, times);
    }
}

void tallies_free(struct queue *queue)
{
    while (tree_count(&queue->tallies) > 0)
        free(tree_pop(&queue->tallies));
}
