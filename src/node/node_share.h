/* node_share.h - what a job has of the node that its launch is for. */
#pragma once

#include "wire/wire.h"

struct node_share {
    const Share *first;  /* of its shares there */
    int64_t node_number; /* among the job's nodes; the script runs on 0 */
    int64_t ncpus, ngpus;
    int64_t mem_bytes;             /* 0 is no limit */
    int64_t node_count, all_ncpus; /* of the whole job */
};

struct node_share node_share_of(const Launch *launch);
int64_t gpus_of_chunk(const Chunk *chunk);
