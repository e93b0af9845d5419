/* sreport.h - the parts of sreport. */
#pragma once

#include "cli/accounting/sacctmgr.h"

enum report_tres {
    TRES_CPU,
    TRES_GPU,
    TRES_MEM,
    TRES_BILLING,
    TRES_COUNT
};

/* What one user has held in one account, or a sum of such. */
struct use_row {
    char *account, *user; /* either is "" in a sum */
    int64_t seconds[TRES_COUNT];
    int depth;
    struct tree_link link;
};

struct sreport_request {
    struct manager *manager;
    struct assignments *given;
    int64_t from_ms, until_ms;
    struct tree meters; /* of use_rows, by account and user */
    struct use_row capacity;
    int64_t down_seconds;

    struct use_row **rows; /* to print; those that are sums are in `sums` too */
    size_t row_count;
    struct use_row **sums;
    size_t sum_count;
    bool as_tree;
};

/* sreport_rows.c */
void read_meters(struct sreport_request *report);
void usage_report_free(struct sreport_request *report);

/* Each fills in the rows, of which the first TRES that is asked for orders those of the last two.
 */
void rows_by_account(struct sreport_request *report, enum report_tres first);
void rows_by_user(struct sreport_request *report, enum report_tres first);
void top_users(struct sreport_request *report, enum report_tres first);
void whole_cluster(struct sreport_request *report, enum report_tres first);

int64_t top_count(const struct sreport_request *report);
