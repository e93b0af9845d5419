#include "net/crash_notifier.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/socket.h"

enum {
    MAX_SOCKETS = 32
};

static int line = -1; /* to the notifier */

static __attribute__((noreturn)) void keep_watch(pthread_mutex_t *life, int from_head)
{
    int sockets[MAX_SOCKETS];
    int count = 0, next = 0;
    char unused;

    signal(SIGHUP, SIG_IGN); /* meant for the head, whose command line it has */
    prctl(PR_SET_NAME, "muster-notifier");
    dup2(from_head, STDIN_FILENO);
    close_range(STDIN_FILENO + 1, ~0U, 0);
    for (bool lives = true; lives;) {
        struct timespec deadline = {monotonic_ms() / 1000 + 2};

        lives = pthread_mutex_clocklock(life, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT;
        for (int fd; (fd = receive_descriptor(STDIN_FILENO, &unused, 1)) >= 0;) {
            if (count == MAX_SOCKETS)
                close(sockets[next]);
            else
                count++;
            sockets[next] = fd;
            next = next % (MAX_SOCKETS - 1) + 1;
        }
    }
    for (int i = 0; i < count; i++)
        shutdown(sockets[i], SHUT_RDWR);
    _exit(0);
}

void crash_notifier_start(void)
{
    pthread_mutex_t *life = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    int ends[2];

    if (life == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(life, &attributes);
    pthread_mutex_lock(life);
    if (fork() == 0)
        keep_watch(life, ends[1]);
    close(ends[1]);
    line = ends[0];
}

void crash_notifier_add(int socket)
{
    if (line >= 0)
        send_descriptor(line, socket, "");
}
