/* crash_notifier.h - a small process that tells the other heads at once when this one has died.
 *
 * They learn of a death when its links close and its port refuses. But the kernel first takes back
 * a dead process's memory, and then closes its sockets one by one, which for a large head takes a
 * third of a second. It releases a robust mutex before all that. The herald waits on one, and then
 * shuts down the few sockets that matter. Without a herald all is the same, but later. */
#pragma once

/* Call while the process is small, from the thread that lasts. */
void crash_notifier_start(void);

/* The herald keeps a copy, so to close the socket, shut it down first. It keeps the first for good,
 * and of the others the last few. */
void crash_notifier_add(int socket);
