#include "pmix/namespace.h"

#include <inttypes.h>
#include <pmix.h>
#include <pmix_server.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"

struct pmix_facts {
    pmix_info_t *all;
    size_t count;
};

void check_pmix(int status, const char *what)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        die(EXIT_FAILURE, "PMIx cannot %s: %s", what, PMIx_Error_string(status));
}

static void add_fact(struct pmix_facts *facts, const char *key, const void *value,
                     pmix_data_type_t type)
{
    APPEND(facts->all, facts->count, (pmix_info_t){0});
    check_pmix(PMIx_Info_load(&facts->all[facts->count - 1], key, value, type), "hold a value");
}

static void free_facts(struct pmix_facts *facts)
{
    PMIX_INFO_FREE(facts->all, facts->count);
}

/* PMIx works out the rest of the layout from these two. */
static void add_maps(struct pmix_facts *facts, const StepLaunch *launch,
                     const struct text *ranks_on)
{
    struct text nodes = {0}, ranks = {0};
    char *node_map, *rank_map;

    for (size_t i = 0; i < launch->n_nodes; i++) {
        text_printf(&nodes, "%s%s", i ? "," : "", launch->nodes[i]);
        text_printf(&ranks, "%s%s", i ? ";" : "", text_string(&ranks_on[i]));
    }
    check_pmix(PMIx_generate_regex(nodes.data, &node_map), "list the nodes");
    check_pmix(PMIx_generate_ppn(ranks.data, &rank_map), "list the ranks");
    add_fact(facts, PMIX_NODE_MAP, node_map, PMIX_REGEX);
    add_fact(facts, PMIX_PROC_MAP, rank_map, PMIX_REGEX);
    free(node_map);
    free(rank_map);
    text_free(&nodes);
    text_free(&ranks);
}

static void add_own_rank(struct pmix_facts *facts, const StepLaunch *launch, uint32_t rank,
                         uint16_t local)
{
    struct pmix_facts own = {0};

    add_fact(&own, PMIX_RANK, &rank, PMIX_PROC_RANK);
    add_fact(&own, PMIX_GLOBAL_RANK, &rank, PMIX_PROC_RANK);
    add_fact(&own, PMIX_APP_RANK, &rank, PMIX_PROC_RANK);
    add_fact(&own, PMIX_APPNUM, &(uint32_t){0}, PMIX_UINT32);
    add_fact(&own, PMIX_LOCAL_RANK, &local, PMIX_UINT16);
    add_fact(&own, PMIX_NODE_RANK, &local, PMIX_UINT16);
    add_fact(&own, PMIX_NODEID, &launch->shares[0]->node, PMIX_UINT32);
    add_fact(&own, PMIX_HOSTNAME, launch->node, PMIX_STRING);
    add_fact(facts, PMIX_PROC_DATA, &(pmix_data_array_t){PMIX_INFO, own.count, own.all},
             PMIX_DATA_ARRAY);
    free_facts(&own);
}

static void add_sizes(struct pmix_facts *facts, const char *name, const StepLaunch *launch,
                      uint32_t size)
{
    const uint32_t *local_size = &launch->task_counts[launch->shares[0]->node];

    add_fact(facts, PMIX_JOBID, name, PMIX_STRING);
    add_fact(facts, PMIX_UNIV_SIZE, &size, PMIX_UINT32);
    add_fact(facts, PMIX_JOB_SIZE, &size, PMIX_UINT32);
    add_fact(facts, PMIX_MAX_PROCS, &size, PMIX_UINT32);
    add_fact(facts, PMIX_JOB_NUM_APPS, &(uint32_t){1}, PMIX_UINT32);
    add_fact(facts, PMIX_NUM_NODES, &(uint32_t){(uint32_t)launch->n_nodes}, PMIX_UINT32);
    add_fact(facts, PMIX_LOCAL_SIZE, local_size, PMIX_UINT32);
    add_fact(facts, PMIX_NODE_SIZE, local_size, PMIX_UINT32);
}

void register_step(const char *name, const StepLaunch *launch, const struct ranks *ranks)
{
    uint32_t node = launch->shares[0]->node;
    struct text *ranks_on = NEW_ARRAY(struct text, launch->n_nodes);
    struct pmix_facts facts = {0};
    pmix_proc_t rank;
    uint16_t local = 0;

    PMIX_LOAD_PROCID(&rank, name, 0);
    for (uint32_t i = 0; i < ranks->count; i++)
        text_printf(&ranks_on[ranks->nodes[i]], "%s%" PRIu32,
                    ranks_on[ranks->nodes[i]].size ? "," : "", i);
    add_sizes(&facts, name, launch, ranks->count);
    add_maps(&facts, launch, ranks_on);
    add_fact(&facts, PMIX_LOCAL_PEERS, ranks_on[node].data, PMIX_STRING);
    add_fact(&facts, PMIX_TMPDIR, getenv("TMPDIR"), PMIX_STRING);
    add_fact(&facts, PMIX_NSDIR, getenv("TMPDIR"), PMIX_STRING);
    add_fact(&facts, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    for (uint32_t i = 0; i < ranks->count; i++)
        if (ranks->nodes[i] == node)
            add_own_rank(&facts, launch, i, local++);
    check_pmix(PMIx_server_register_nspace(rank.nspace, local, facts.all, facts.count, NULL, NULL),
               "take the step");
    for (; rank.rank < ranks->count; rank.rank++)
        if (ranks->nodes[rank.rank] == node)
            check_pmix(PMIx_server_register_client(&rank, getuid(), getgid(), NULL, NULL, NULL),
                       "take a rank");
    for (size_t i = 0; i < launch->n_nodes; i++)
        text_free(&ranks_on[i]);
    free(ranks_on);
    free_facts(&facts);
}
