/* crash_notifier.h - a small process that tells the other heads at once when this one has died.
 *
 * Heads learn of a death when its links close and its port refuses. But the kernel first frees a
 * dead process's memory and then closes its sockets one by one, which for a large head takes a
 * third of a second. It releases a robust mutex before all that. The notifier waits on such a
 * mutex, and then shuts down the few sockets that matter. Without a notifier a failover is only
 * slower. */
#pragma once

/* Call while the process is small, from the thread that lasts. */
void crash_notifier_start(void);

/* The notifier keeps a copy of the socket, so shut the socket down before you close it. It keeps
 * the first socket for good, and of the others the last few. */
void crash_notifier_add(int socket);
