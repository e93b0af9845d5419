#include "head/page.h"

#include <sys/param.h>

#include "head/job_view.h"
#include "model/jobs/job_table.h"
#include "wire/object.h"

enum {
    PAGE_OBJECTS = 100,
    PAGE_VIEWS = 500,
    PAGE_BYTES = 1 << 20,
};

bool page_is_full(const struct page *page)
{
    const Reply *reply = page->reply;

    return reply->n_objects >= PAGE_OBJECTS || reply->n_jobs >= PAGE_VIEWS ||
           (page->query->limit &&
            reply->n_objects + reply->n_jobs >= MIN(page->query->limit, PAGE_OBJECTS)) ||
           page->bytes >= PAGE_BYTES || explainer_is_spent(page->explainer);
}

enum detail page_detail(const struct page *page)
{
    const Query *query = page->query;

    return !query->brief ? ALL_VALUES : query->reasons ? WITH_REASONS : BRIEF;
}

void page_add(struct page *page, const struct table *table, const char *name, const void *record)
{
    Object *object = reply_add_object(page->reply, table->kind, name);

    page->subject.record = record;
    attributes_show(table, &page->subject, table == &job_table ? page_detail(page) : ALL_VALUES,
                    object);
    page->bytes += object__get_packed_size(object);
}

void page_add_view(struct page *page, ProtobufCBinaryData view)
{
    APPEND(page->reply->jobs, page->reply->n_jobs, view);
    page->bytes += view.len;
}

void page_add_job_view(struct page *page, const JobRecord *job)
{
    bool has_comment = page_detail(page) != BRIEF && !page->skips_comment;

    page->subject.record = job;
    page_add_view(page, job_view_of(&page->subject, has_comment));
}
