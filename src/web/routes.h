/* routes.h - from a request to its handler, past the checks that all requests meet. */
#pragma once

#include "web/call.h"

struct site {
    const char *socket;
    bool is_private; /* it listens on loopback */
};

/* `call` has its connection. On return it has its answer, whose content the caller frees. */
void route(const struct site *site, struct call *call, const char *method, const char *path,
           struct bytes body);
