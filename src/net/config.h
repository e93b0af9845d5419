/* config.h - a host's configuration file: only what a daemon needs to start and find the heads. */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

#define DEFAULT_CONFIG "/etc/muster/muster.conf"

enum {
    MAX_HEADS = 7
};

/* Paths are absolute once it is loaded. Numbers that are 0 were not given. */
struct config {
    char *credentials;
    char *directory;
    char *socket; /* NULL if the host serves no users */
    char *listen; /* NULL for the host's own address among the heads */

    HeadRecord **heads;
    size_t head_count;

    int64_t ncpus;
    int64_t mem_bytes;
    int64_t sockets;
    int64_t ngpus;
};

bool config_load(struct config *config, const char *path, struct error *error);
void config_free(struct config *config);

/* NULL if there is none of that name. */
const HeadRecord *find_head(HeadRecord *const *heads, size_t count, const char *name);
