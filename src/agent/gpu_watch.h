/* gpu_watch.h - follows a node's GPUs as they come late, fall off or are sliced anew. */
#pragma once

#include "net/host.h"

/* Called after the first look, and then at each change. The list lasts until the next call. */
typedef void gpus_fn(void *context, const Gpus *gpus);
void gpu_watch_start(struct host *host, gpus_fn *changed, void *context);
