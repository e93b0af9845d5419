/* socket.h - unix sockets at paths of any length. Both calls return a non-blocking descriptor, or
 * -1 with errno set. */
#pragma once

/* Replaces whatever is at `path` with a socket that every user who can reach it may use. */
int unix_listen(const char *path);
int unix_connect(const char *path);
