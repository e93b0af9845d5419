/* config.h - a host's configuration file: only what a daemon needs to start and find the heads. */
#pragma once

#include "base/error.h"
#include "wire/wire.h"

#define DEFAULT_CONFIG "/etc/muster/muster.conf"
#define CREDENTIALS_FILE "host.pem"    /* beside it, unless it says otherwise */
#define AUTHORITY_FILE "authority.pem" /* beside the configuration of the host that enrolls */
#define FLEET_FILE "simulated-nodes"   /* beside that of muster-fleet: a host list */

/* Paths are absolute once it is loaded. Numbers that are 0 were not given. */
struct config {
    char *credentials;
    char *directory;
    char *socket; /* NULL if the host serves no users */
    char *listen; /* NULL for a head's own address among the heads, or all of a node's */

    HeadRecord **heads;
    size_t head_count;

    int64_t ncpus;
    int64_t mem_bytes;
    int64_t sockets;
    int64_t ngpus;
    int64_t reserved_mem_bytes;
    int64_t gpu_interval_s;
    char *scratch; /* NULL for /tmp */
    int64_t unkillable_timeout_s;

    char *health_check; /* NULL for none */
    int64_t health_interval_s;
    int64_t health_timeout_s;
    char *maintenance, *reboot; /* the same */
    char *prologue, *epilogue;  /* NULL for none */
    int64_t script_timeout_s;
};

bool config_load(struct config *config, const char *path, struct error *error);
void config_free(struct config *config);

/* Adds to `text` the sections that list these heads. */
void config_print_heads(struct text *text, HeadRecord *const *heads, size_t count);
