/* programs.h - running the daemons' programs, which lie beside this one. */
#pragma once

#include "base/process.h"
#include "net/identity.h"

const char *program_for(enum role role);

/* Starts the role's program in a session of its own, writing to `log`. Returns its pid. */
int program_start(enum role role, const char *config, const char *log);

/* Runs it with up to three more arguments, ended by NULL, and `input` (or nothing) as its stdin. If
 * it fails, it has said why, and this program ends too. */
void program_run(enum role role, const char *config, const char *const *arguments,
                 const char *input);

/* Writes the first state of a new cluster, whose manager is `manager` or else the caller. */
void program_found_cluster(const char *config, const char *manager, bool root_jobs);
