/* sreport_rows.c - the heads' meters, summed and ordered as each report has them. */
#include "base/alloc.h"
#include "cli/accounting/sreport.h"
#include "cli/slurm/slurm.h"

static int by_account_and_user(const void *left, const void *right)
{
    const struct use_row *a = left;
    const struct use_row *b = right;

    return same(a->account, b->account) ? strcmp(a->user, b->user) : strcmp(a->account, b->account);
}

static void note_meter(void *context, const struct muster_object *meter)
{
    static const char *const names[] = {"cpu_seconds", "gpu_seconds", "mem_mb_seconds",
                                        "billing_seconds"};
    struct sreport_request *report = context;
    struct use_row *row = *meter->name ? NEW(struct use_row) : &report->capacity;

    for (int tres = 0; tres < TRES_COUNT; tres++)
        row->seconds[tres] = number_of(meter, names[tres], 0);
    if (!*meter->name) {
        row->seconds[TRES_BILLING] = row->seconds[TRES_CPU];
        report->down_seconds = number_of(meter, "down_cpu_seconds", 0);
        return;
    }
    row->account = copy_string(meter->name);
    row->user = copy_string(text_in(meter, "user"));
    tree_insert(&report->meters, row);
}

void read_meters(struct sreport_request *report)
{
    struct muster *muster = report->manager->muster;

    report->meters = TREE(struct use_row, link, by_account_and_user);
    require(muster, muster_meters(muster, report->from_ms, report->until_ms, note_meter, report));
}

static void row_free(struct use_row *row)
{
    free(row->account);
    free(row->user);
    free(row);
}

void usage_report_free(struct sreport_request *report)
{
    for (struct use_row *row; (row = tree_unravel(&report->meters));)
        row_free(row);
    while (report->sum_count > 0)
        row_free(report->sums[--report->sum_count]);
    free(report->sums);
    free(report->rows);
}

static struct use_row *new_sum(struct sreport_request *report, const char *account,
                               const char *user, int depth)
{
    struct use_row *sum = NEW(struct use_row);

    *sum = (struct use_row){copy_string(account), copy_string(user), .depth = depth};
    APPEND(report->sums, report->sum_count, sum);
    return sum;
}

static void add_to(struct use_row *sum, const struct use_row *part)
{
    for (int tres = 0; tres < TRES_COUNT; tres++)
        sum->seconds[tres] += part->seconds[tres];
}

struct account_walk {
    struct sreport_request *report;
    const char *accounts, *users;
    struct use_row *path[40]; /* the sums from root down */
    int shown_from;           /* the depth of the account above that was asked for, or else -1 */
};

static void add_account(struct account_walk *walk, const char *name, int depth)
{
    struct sreport_request *report = walk->report;

    if (depth <= walk->shown_from)
        walk->shown_from = -1;
    if (walk->shown_from < 0 && (!walk->accounts || list_has(walk->accounts, name)))
        walk->shown_from = depth;
    walk->path[depth] = new_sum(report, name, "", depth - walk->shown_from);
    if (walk->shown_from >= 0 && !walk->users)
        APPEND(report->rows, report->row_count, walk->path[depth]);
    for (struct use_row *row = tree_at_least(&report->meters, walk->path[depth]);
         row && same(row->account, name); row = tree_after(&report->meters, row)) {
        row->depth = walk->path[depth]->depth + 1;
        for (int level = 0; level <= depth; level++)
            add_to(walk->path[level], row);
        if (walk->shown_from >= 0 && (!walk->users || list_has(walk->users, row->user)))
            APPEND(report->rows, report->row_count, row);
    }
}

static void visit_account(void *walk, const struct muster_object *account, int depth)
{
    add_account(walk, account->name, depth);
}

/* What -A has named and is no account stands beneath root. */
void rows_by_account(struct sreport_request *report, enum report_tres first)
{
    struct account_walk walk = {report, take(report->given, "Accounts", 2),
                                take(report->given, "Users", 1), .shown_from = -1};
    const char *last = "";
    size_t kept = 0;

    (void)first;
    walk_accounts(&report->manager->accounts, visit_account, &walk);
    TREE_EACH (const struct use_row, row, &report->meters) {
        const struct muster_object *account =
            object_named(&report->manager->accounts, row->account);

        if (!same(row->account, last) && (!account || !same(account->name, row->account)))
            add_account(&walk, last = row->account, 1);
    }
    for (size_t i = 0; i < report->row_count; i++)
        if (report->rows[i]->seconds[TRES_CPU])
            report->rows[kept++] = report->rows[i];
    report->row_count = kept;
}

static int most_first(const void *left, const void *right, void *tres)
{
    const struct use_row *a = *(struct use_row *const *)left;
    const struct use_row *b = *(struct use_row *const *)right;
    int order =
        COMPARE(b->seconds[*(enum report_tres *)tres], a->seconds[*(enum report_tres *)tres]);

    return order ? order : by_account_and_user(a, b);
}

void rows_by_user(struct sreport_request *report, enum report_tres first)
{
    const char *accounts = take(report->given, "Accounts", 2),
               *users = take(report->given, "Users", 1);

    TREE_EACH (struct use_row, row, &report->meters)
        if ((!accounts || list_has(accounts, row->account)) &&
            (!users || list_has(users, row->user)))
            APPEND(report->rows, report->row_count, row);
    if (report->row_count)
        qsort_r(report->rows, report->row_count, sizeof *report->rows, most_first, &first);
}

int64_t top_count(const struct sreport_request *report)
{
    const char *text = take(report->given, "TopCount", 3);
    struct error error;
    int64_t count = 10;

    require_valid(!text || parse_integer(text, 1, INT32_MAX, &count, &error), "TopCount", &error);
    return count;
}

static int by_user_alone(const void *a, const void *b)
{
    return strcmp(((const struct use_row *)a)->user, ((const struct use_row *)b)->user);
}

/* One row for each user, which names all their accounts. */
static void group_by_user(struct sreport_request *report)
{
    struct tree users = TREE(struct use_row, link, by_user_alone);
    size_t count = 0;

    for (size_t i = 0; i < report->row_count; i++) {
        const struct use_row *row = report->rows[i];
        struct use_row *sum = tree_find(&users, row);
        char *accounts =
            format_string("%s%s%s", sum ? sum->account : "", sum ? ", " : "", row->account);

        if (!sum)
            tree_insert(&users, report->rows[count++] = sum = new_sum(report, "", row->user, 0));
        free(sum->account);
        sum->account = accounts;
        add_to(sum, row);
    }
    report->row_count = count;
}

void top_users(struct sreport_request *report, enum report_tres first)
{
    rows_by_user(report, first);
    if (take(report->given, "Group", 1) && report->row_count) {
        group_by_user(report);
        qsort_r(report->rows, report->row_count, sizeof *report->rows, most_first, &first);
    }

    size_t most = (size_t)top_count(report);

    report->row_count = MIN(report->row_count, most);
}

void whole_cluster(struct sreport_request *report, enum report_tres first)
{
    struct use_row *all = new_sum(report, "", "", 0);

    (void)first;
    TREE_EACH (const struct use_row, row, &report->meters)
        add_to(all, row);
    APPEND(report->rows, report->row_count, all);
}
