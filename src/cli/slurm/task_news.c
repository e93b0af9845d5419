#include "cli/slurm/task_news.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "base/process.h"

struct rank_filter {
    const struct task_news *news;
    int64_t value;
};

void news_begin(struct task_news *news, const StepLaunch *layout)
{
    news->layout = wire_copy(layout);
    news->ranks = ranks_of(layout, layout->spec->plane);
    news->exit_statuses = NEW_ARRAY(int64_t, news->ranks.count);
    for (uint32_t rank = 0; rank < news->ranks.count; rank++)
        news->exit_statuses[rank] = -1;
}

void news_note_end(struct task_news *news, const TaskEnd *end)
{
    if (end->rank >= news->ranks.count)
        return;
    news->ended++;
    news->exit_statuses[end->rank] = end->exit_status;
    news->worst = MAX(news->worst, shell_status(end->exit_status));
    if (end->exit_status)
        APPEND(news->untold, news->untold_count, end->rank);
}

void news_free(struct task_news *news)
{
    wire_free(news->layout);
    free(news->ranks.nodes);
    free(news->exit_statuses);
    free(news->untold);
}

struct shown news_step_id(const struct task_news *news)
{
    struct shown id;

    snprintf(id.text, sizeof id.text, "%.18s.%" PRId32, news->layout->job,
             (int32_t)news->layout->number);
    return id;
}

/* Tasks in a row that have ended alike on one node share a line. */
void news_tell_failures(struct task_news *news)
{
    for (size_t first = 0, end; first < news->untold_count; first = end) {
        uint32_t rank = news->untold[first], node = news->ranks.nodes[rank];
        int64_t status = news->exit_statuses[rank];
        struct text line = {0};

        for (end = first + 1; end < news->untold_count &&
                              news->untold[end] == rank + (end - first) &&
                              news->ranks.nodes[news->untold[end]] == node &&
                              news->exit_statuses[news->untold[end]] == status;)
            end++;
        text_printf(&line, "task%s %" PRIu32, plural((int64_t)(end - first)), rank);
        if (end > first + 1)
            text_printf(&line, "-%" PRIu32, news->untold[end - 1]);
        if (status < BY_SIGNAL)
            text_printf(&line, ": Exited with exit code %" PRId64, status);
        else
            text_printf(&line, ": %s", strsignal((int)status - BY_SIGNAL));
        complain("error: %s: %s", news->layout->nodes[node], line.data);
        text_free(&line);
    }
    news->untold_count = 0;
}

static bool is_in_state(const void *context, uint32_t rank)
{
    const struct rank_filter *filter = context;

    return MIN(filter->news->exit_statuses[rank], 1) == filter->value;
}

void news_tell_states(const struct task_news *news)
{
    static const char *const states[] = {"running", "exited", "exited abnormally"};

    for (size_t i = 0; i < COUNT(states); i++) {
        struct text ranks = {0};
        size_t count = print_ranks(&ranks, news->ranks.count, is_in_state,
                                   &(struct rank_filter){news, (int64_t)i - 1});

        if (count)
            complain("StepId=%s task%s %s: %s", news_step_id(news).text, plural((int64_t)count),
                     ranks.data, states[i]);
        text_free(&ranks);
    }
}

static bool is_on_node(const void *context, uint32_t rank)
{
    const struct rank_filter *filter = context;

    return filter->news->ranks.nodes[rank] == filter->value;
}

void news_tell_launch(const struct task_news *news)
{
    for (size_t node = 0; node < news->layout->n_nodes; node++) {
        struct text ranks = {0};
        size_t count = print_ranks(&ranks, news->ranks.count, is_on_node,
                                   &(struct rank_filter){news, (int64_t)node});

        complain("launching StepId=%s on host %s, %zu tasks: %s%s%s", news_step_id(news).text,
                 news->layout->nodes[node], count, count > 1 ? "[" : "", ranks.data,
                 count > 1 ? "]" : "");
        text_free(&ranks);
    }
}

void news_print_layout(const struct task_news *news)
{
    const StepLaunch *layout = news->layout;
    struct text nodes = {0};

    hostlist_compress(&nodes, layout->nodes, layout->n_nodes);
    printf("Job step layout:\n\t%" PRIu32 " tasks, %zu nodes (%s)\n\n", news->ranks.count,
           layout->n_nodes, nodes.data);
    for (size_t node = 0; node < layout->n_nodes; node++) {
        printf("\tNode %zu (%s), %" PRIu32 " task(s):", node, layout->nodes[node],
               layout->task_counts[node]);
        for (uint32_t rank = 0; rank < news->ranks.count; rank++)
            if (news->ranks.nodes[rank] == node)
                printf(" %" PRIu32, rank);
        puts(" ");
    }
    text_free(&nodes);
}
