/* command.h - what the PBS and the Slurm commands share. Each set is links to one program, which
 * goes by the name that it is given. */
#pragma once

#include "base/process.h"
#include "base/text.h"
#include "dialect/submitter.h"
#include "dialect/values.h"
#include "muster.h"

enum {
    EXIT_USAGE = 2
};

struct command {
    const char *name;
    const char *usage;
    int (*run)(struct muster *muster, int argc, char **argv); /* returns the exit status */
    const struct option_table *options; /* a Slurm command's, which then answers --help itself */
};

int run_named_command(const struct command *const *commands, size_t count, const char *version,
                      int argc, char **argv);

__attribute__((noreturn)) void usage_error(const struct command *command);

/* Whether further requests would only time out too. */
bool is_silence(enum muster_status status);

/* For a command that stays with a job, and so should outlast any outage. */
void be_patient(struct muster *muster);

/* For a command inside a job. Both exit if it is not. */
const char *job_variable(const char *name);
struct text nodefile_text(void);

/* The user who runs this command, as things stood at the first call. */
const struct submitter *this_submitter(void);

/* Prints them, and frees the list. */
void print_warnings(struct words *warnings);
