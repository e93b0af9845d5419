/* page.h - the reply to one query, while it is being filled. */
#pragma once

#include "head/running_use.h"
#include "model/attributes/attribute.h"
#include "sched/sched.h"

struct page {
    const Query *query;
    struct subject subject;
    struct explainer *explainer;
    Reply *reply;
    const struct running_use *uses;
    bool *skips;
    bool skips_comment;
    bool is_terse; /* it needs no more of a reason than the blocker */
    size_t bytes;
    int jobs_seen;
};

bool page_is_full(const struct page *page);
enum detail page_detail(const struct page *page);
void page_add(struct page *page, const struct table *table, const char *name, const void *record);
void page_add_job_view(struct page *page, const JobRecord *job);
void page_add_view(struct page *page, ProtobufCBinaryData view); /* takes it over */

/* page_jobs.c */
struct outcome show_one_job(struct page *page);
struct outcome show_script(struct page *page);
struct outcome list_steps(struct page *page);
struct outcome list_jobs(struct page *page);

/* page_records.c */
struct outcome list_records(struct page *page);

/* page_accounts.c */
struct outcome list_budgets(struct page *page);
struct outcome list_fair_shares(struct page *page);
struct outcome list_meters(struct page *page);
void add_priority(struct page *page, const struct job *job);
