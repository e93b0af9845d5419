/* process.h - starting other programs, and reading how they have ended. */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/words.h"

struct program {
    const char *const *argv;        /* ended by NULL */
    int input;                      /* its stdin, or -1 for none */
    int output;                     /* its stdout and stderr, or -1 for ours */
    const char *file;               /* NULL for argv[0], which is looked up in PATH */
    const char *const *environment; /* NULL for ours */
    const char *directory;          /* NULL for ours */
    bool shares_session;            /* and so our terminal's signals */
};

/* It inherits no other descriptor, and no signal that is blocked or ignored. Returns its pid, or -1
 * with errno set. */
pid_t process_start(const struct program *program);

enum {
    BY_SIGNAL = 256,                 /* an exit status is this plus N after signal N */
    TO_ALL_DESCENDANTS = 0x6d757374, /* a queued signal's value; see node/descendants.h */
};

int exit_status_of(int wait_status);

/* As a shell reports it: 128 + N after signal N. */
int shell_status(long long exit_status);

/* Where this program is, and with it all of muster's. */
struct path programs_directory(void);

/* Sets each NAME=VALUE in this process's environment, and frees the list. */
void set_variables(struct words *variables);

/* A variable that is unset, or is no positive number, gives `otherwise`. */
void set_number(const char *variable, int64_t number);
int64_t number_in(const char *variable, int64_t otherwise);

/* The number of "SIGUSR1" or "usr1", or 0. */
int signal_named(const char *name);
