#include "agent/node_address.h"

#include <stdio.h>
#include <xxhash.h>

#include "base/address.h"

static bool heads_are_on_loopback(const struct config *config)
{
    for (size_t i = 0; i < config->head_count; i++)
        if (!starts_with(config->heads[i]->address, "127."))
            return false;
    return true;
}

/* Such a cluster lives on one host. Each of its nodes has an address of its own there, which is the
 * same after a restart. */
static struct address on_loopback(const struct identity *node)
{
    uint64_t hash = XXH3_64bits_withSeed(node->name, strlen(node->name), node->authority);
    struct address address = {.port = DEFAULT_NODE_PORT};

    snprintf(address.host, sizeof address.host, "127.%u.%u.%u", 1 + (uint8_t)hash % 254U,
             (uint8_t)(hash >> 8), (uint8_t)(hash >> 16));
    return address;
}

struct node_address node_address_of(const struct host *host)
{
    struct address own = {"all", DEFAULT_NODE_PORT}; /* any name stands for all of its addresses */
    struct node_address address;

    if (host->config.listen)
        address_parse(host->config.listen, &own, &(struct error){0});
    else if (heads_are_on_loopback(&host->config))
        own = on_loopback(host->identity);
    snprintf(address.bound, sizeof address.bound, strchr(own.host, ':') ? "[%s]:%s" : "%s:%s",
             own.host, own.port);
    snprintf(address.told, sizeof address.told, "%s",
             list_has("all,::,0.0.0.0", own.host) ? strrchr(address.bound, ':') : address.bound);
    return address;
}
