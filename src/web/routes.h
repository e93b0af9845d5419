/* routes.h - from a request to its handler, past the checks that all requests meet. */
#pragma once

#include "web/call.h"

struct web_settings {
    const char *socket;
    bool is_private; /* it listens on loopback */
};

/* `call` has its connection. On return it has its answer, whose content the caller frees. */
void route(const struct web_settings *site, struct call *call, const char *method, const char *path,
           struct bytes body);
