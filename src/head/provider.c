#include "head/provider.h"

#include "base/alloc.h"
#include "base/words.h"
#include "model/policy/queue.h"
#include "model/resources/amount.h"

void call_provider(const struct head *head, const struct node *node, bool returns,
                   script_fn *called, void *context)
{
    const char *command = POLICY_TEXT(head->state, node->queue, provision_command);
    const NodeRecord *record = node->record;
    struct words argv = {0};
    struct shown buffer;

    /* The command finds muster's programs by the head's own, and the cluster by its configuration.
     */
    words_add(&argv, copy_string("/bin/sh"));
    words_add(&argv, copy_string("-c"));
    words_add(&argv,
              format_string("export MUSTER_CONFIG=\"$0\"; head=$(readlink /proc/$PPID/exe); "
                            "PATH=\"${head%%/*}:$PATH\"; %s \"$@\"",
                            *command ? command : "echo provision_command is not set; exit 1;"));
    words_add(&argv, copy_string(head->host->config_path));
    words_add(&argv, copy_string(returns ? "down" : "up"));
    words_add(&argv, copy_string(record->lease->id));
    words_add(&argv, copy_string(node->name));
    if (!returns) {
        words_printf(&argv, "queue=%s", node->queue->name);
        words_printf(&argv, "reclaimable=%s", node->queue->record->reclaimable ? "True" : "False");
        for (size_t i = 0; i < record->n_available; i++)
            words_printf(&argv, "%s=%s", record->available[i]->name,
                         amount_text(record->available[i], &buffer));
    }
    run_script(head->host->loop, (const char **)argv.all, (struct bytes){0},
               1000 * POLICY_NUMBER(head->state, node->queue, provision_timeout_s), called,
               context);
    words_free(&argv);
}
