/* address.h - "host", "host:port", "192.0.2.1:port", "2001:db8::1" and "[2001:db8::1]:port". */
#pragma once

#include "base/error.h"

#define DEFAULT_PORT "7477"
#define DEFAULT_NODE_PORT "7478"

struct address {
    char host[256];
    char port[8];
};

bool address_parse(const char *text, struct address *address, struct error *error);
