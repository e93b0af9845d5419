/* provider.h - one call of a queue's provision_command:
 *
 *     COMMAND up ID NODE queue=QUEUE reclaimable=True ncpus=8 mem=32gb ngpus=0 ...
 *     COMMAND down ID NODE */
#pragma once

#include "head/head.h"
#include "net/site_program.h"

void call_provider(const struct head *head, const struct node *node, bool returns,
                   script_fn *called, void *context);
