/* sprio.c - what the priority of each waiting job is made of. */
#include <inttypes.h>

#include "base/alloc.h"
#include "cli/accounting/objects.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

#define LONG "%.15i %9r %.8u %.10Y %.10S %.10A %.10B %.10F %.10J %.10P %.10Q %.11N %.20T"
#define LONG_NORMALIZED "%.15i %9r %.8u %10y %10a %10b %10f %10j %10p %10q %20t"

/* clang-format off */
static const struct option_row rows[] = {
    {"jobs", 'j', "[=JOB,...]", WORKS, "only those jobs"},
    {"user", 'u', "USER,...", WORKS, "only theirs"},
    {"users", 0, "USER,...", ALIAS},
    {"partition", 'p', "NAME,...", WORKS, "only in those partitions"},
    {"long", 'l', NULL, WORKS, "every factor"},
    {"norm", 'n', NULL, WORKS, "the factors from 0 to 1, and not weighted"},
    {"weights", 'w', NULL, WORKS, "the weights, in place of jobs"},
    {"format", 'o', "FORMAT", WORKS, "as in '%.10i %Y %F'", "FORMAT"},
    {"sort", 'S', "[-]LETTER,...", WORKS, "by those fields of --format", "SORT"},
    {"noheader", 'h', NULL, WORKS, "leave out the header"},
    {"sibling", 0, NULL, WORKS, ONE_CLUSTER, "SIBLING"},
    {"help", 0, NULL, WORKS, "print this", .heading = "Help options"},
    LISTING_ROWS,
};
/* clang-format on */

#define FIELD(name, ...)                                                                           \
    DEFINE_FIELD(static, name, struct muster_object, job)                                          \
    {                                                                                              \
        text_printf(to, __VA_ARGS__);                                                              \
    }

/* The row of the weights is the server, which has them under other names. */
#define FACTOR(name)                                                                               \
    FIELD(name##_points, "%s",                                                                     \
          text_in(job, job->kind == MUSTER_SERVER ? "priority_weight_" #name : "points." #name))   \
    FIELD(name##_factor, "%.7f", (double)number_of(job, "factor." #name, 0) / MILLION)

/* clang-format off */
FACTOR(age)
FACTOR(fairshare)
FACTOR(size)
FACTOR(queue)
FACTOR(qos)
FIELD(job_id, "%s", job->kind == MUSTER_SERVER ? "Weights" : slurm_id(job->name).text)
FIELD(partition, "%s", text_in(job, "queue"))
FIELD(user, "%s", text_in(job, "user"))
FIELD(account, "%s", text_in(job, "account"))
FIELD(qos_name, "%s", text_in(job, "qos"))
FIELD(nice, "%s", text_in(job, "nice"))
FIELD(site, "%d", job->kind == MUSTER_SERVER)
FIELD(total, "%s", text_in(job, "priority"))
FIELD(total_part, "%.*f", display->is_raw ? 14 : 8, (double)number_of(job, "priority", 0) / UINT32_MAX)
FIELD(cluster, "%s", strchr(job->name, '.') ? strchr(job->name, '.') + 1 : "")

static const struct field fields[] = {
    {"", job_id, NULL, "JOBID", 'i'},        {"", partition, NULL, "PARTITION", 'r'},
    {"", user, NULL, "USER", 'u'},           {"", account, NULL, "ACCOUNT", 'o'},
    {"", qos_name, NULL, "QOSNAME", 'n'},    {"", nice, NULL, "NICE", 'N'},
    {"", site, NULL, "SITE", 'S'},           {"", cluster, NULL, "CLUSTER", 'c'},
    {"", total, NULL, "PRIORITY", 'Y'},      {"", total_part, NULL, "PRIORITY", 'y'},
    {"", age_points, NULL, "AGE", 'A'},      {"", age_factor, NULL, "AGE", 'a'},
    {"", fairshare_points, NULL, "FAIRSHARE", 'F'}, {"", fairshare_factor, NULL, "FAIRSHARE", 'f'},
    {"", size_points, NULL, "JOBSIZE", 'J'}, {"", size_factor, NULL, "JOBSIZE", 'j'},
    {"", queue_points, NULL, "PARTITION", 'P'}, {"", queue_factor, NULL, "PARTITION", 'p'},
    {"", qos_points, NULL, "QOS", 'Q'},      {"", qos_factor, NULL, "QOS", 'q'},
    {"", NULL, "0", "ASSOC", 'B'},           {"", NULL, "0.0000000", "ASSOC", 'b'},
    {"", NULL, "", "TRES", 'T'},             {"", NULL, "", "TRES", 't'},
    {0}};
/* clang-format on */

/* With a column for each factor that has a weight. The caller frees it. */
static char *usual_format(const struct options *options, const struct muster_object *server)
{
    static const char *const factors[][3] = {{"age", "%.10A", "%10a"},
                                             {"fairshare", "%.10F", "%10f"},
                                             {"size", "%.10J", "%10j"},
                                             {"queue", "%.10P", "%10p"},
                                             {"qos", "%.10Q", "%10q"}};
    bool is_normalized = given(options, "norm");
    struct text format = {0};

    if (given(options, "long"))
        return copy_string(is_normalized ? LONG_NORMALIZED : LONG);
    text_printf(&format, "%%.15i %%9r%s %s", given(options, "user") ? " %.8u" : "",
                is_normalized ? "%10y" : "%.10Y %.10S");
    ARRAY_EACH (factor, factors) {
        char *weight = format_string("priority_weight_%s", (*factor)[0]);

        if (number_of(server, weight, 0))
            text_printf(&format, " %s", (*factor)[1 + is_normalized]);
        free(weight);
    }
    return text_take(&format);
}

struct priority_listing {
    const struct options *options;
    struct listing lines;
};

static void add_job(void *context, const struct muster_object *job)
{
    struct priority_listing *listing = context;

    if (passes_exactly(listing->options, "user", text_in(job, "user")) &&
        passes(listing->options, "partition", text_in(job, "queue")))
        listing_add(&listing->lines, job);
}

static void list_jobs(struct muster *muster, struct priority_listing *listing, const char *ids)
{
    if (!ids)
        require(muster, muster_list(muster, MUSTER_PRIORITY, NULL, NULL, add_job, listing));
    EACH_ITEM (id, ids ? ids : "") {
        char *name = muster_id(id.text);
        enum muster_status status =
            muster_list(muster, MUSTER_PRIORITY, name, NULL, add_job, listing);

        if (status != MUSTER_UNKNOWN_JOB && status != MUSTER_JOB_FINISHED)
            require(muster, status);
        free(name);
    }
}

static void require_multifactor(struct muster *muster, const struct muster_object *server)
{
    struct objects queues = objects_new(muster, MUSTER_QUEUE);
    bool is_used = same(text_in(server, "job_order"), "multifactor");

    EACH_OBJECT (queue, &queues)
        is_used |= same(text_in(&queue->object, "job_order"), "multifactor");
    objects_free(&queues);
    if (!is_used)
        fatal(EXIT_FAILURE,
              "You are not running a supported priority plugin: job_order is %s, and not "
              "multifactor; muster why JOB gives a job's place",
              text_in(server, "job_order"));
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct options options;
    char **operands = read_options(&sprio, &options, argc, argv);
    const char *ids =
        given(&options, "jobs") && !*given(&options, "jobs") ? *operands : given(&options, "jobs");
    struct objects servers = objects_new(muster, MUSTER_SERVER);
    const struct muster_object *server =
        &((const struct kept_object *)tree_first(all_objects(&servers)))->object;
    struct columns columns = {fields}, order = {fields};
    char *usual = usual_format(&options, server);

    if (*operands && (ids != *operands || operands[1]))
        fatal(EXIT_FAILURE, "Unrecognized option: %.64s", operands[ids == *operands]);
    require_multifactor(muster, server);
    columns_from_letters(&columns, given_or(&options, "format", usual));
    for (size_t i = 0; i < columns.unknown.count; i++)
        complain("error: Invalid job format specification: %s", columns.unknown.all[i]);
    read_order(&order, given_or(&options, "sort", "i"));

    struct priority_listing listing = {&options, listing_new(&columns, &order)};

    named_cluster(muster, &options);
    if (given(&options, "weights"))
        listing_add(&listing.lines, server);
    else
        list_jobs(muster, &listing, ids);
    if (!given(&options, "noheader"))
        columns_print(&columns, NULL);
    listing_print(&listing.lines);
    columns_free(&columns);
    columns_free(&order);
    objects_free(&servers);
    free(usual);
    return 0;
}

const struct command sprio = {
    "sprio",
    "usage: sprio [OPTION...]\n"
    "Lists the factors of each waiting job's priority, where job_order is multifactor.\n"
    "example: sprio -l -S -y\n",
    run,
    &(struct option_table){rows, COUNT(rows)},
};
