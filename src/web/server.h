/* server.h - HTTP, with a thread for each connection, since the library's calls block. */
#pragma once

#include <netdb.h>

#include "base/error.h"
#include "web/routes.h"

/* The two are PEM, or NULL for plain HTTP. Everything must outlast the server. Returns NULL if it
 * cannot listen. */
struct MHD_Daemon *server_start(const struct web_settings *site, const struct addrinfo *address,
                                const char *certificate, const char *key);
