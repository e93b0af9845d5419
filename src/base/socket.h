/* socket.h - unix sockets at paths of any length. The first two calls return a non-blocking
 * descriptor, or -1 with errno set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Replaces whatever is at `path` with a socket that every user who can reach it may use. */
int unix_listen(const char *path);
int unix_connect(const char *path);

/* A copy of `fd` and a string, as one packet. The receiver gets -1 once the socket is closed. */
bool send_descriptor(int socket, int fd, const char *text);
int receive_descriptor(int socket, char *text, size_t size);

/* Returns -1, which `fd` may be too. */
int close_keeping_errno(int fd);
