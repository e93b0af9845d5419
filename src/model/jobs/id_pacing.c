#include "model/jobs/id_pacing.h"

#include <sys/param.h>

enum {
    MS_PER_ID = 1000 / IDS_PER_SECOND
};

uint64_t ids_within(int64_t span_ms)
{
    return ID_BURST + (uint64_t)MAX(span_ms, 0) / MS_PER_ID;
}

struct outcome pace_job_ids(struct state *state, int64_t count)
{
    ServerRecord *server = state->server;
    int64_t until_ms = MAX(server->ids_spent_until_ms, server->now_ms) + count * MS_PER_ID;

    if (until_ms - server->now_ms > (int64_t)ID_BURST * MS_PER_ID)
        return refuse(STATUS__BUSY,
                      "the cluster has had %d jobs more than its lasting pace of %d a second; "
                      "submit more slowly, or as arrays with qsub",
                      ID_BURST, IDS_PER_SECOND);
    server->ids_spent_until_ms = until_ms;
    return done();
}
