/* command.h - the subcommands of `muster`, and their options as tables. */
#pragma once

#include <stdint.h>

#include "base/file.h"
#include "muster.h"

enum {
    EXIT_USAGE = 2
};

struct subcommand {
    const char *name;
    const char *summary;
    const char *usage;
    int (*run)(int argc, char **argv); /* argv[0] is its name; returns the exit status */
};

extern const struct subcommand up_command, env_command, down_command, init_command, enroll_command,
    join_command, revoke_command, status_command, events_command, head_command, takeover_command,
    drill_command, backup_command, restore_command, why_command, apply_file_command, queue_command,
    provide_command, usage_command, budget_command, filter_command, maintain_command,
    history_command, simulate_command, import_command, move_command, logs_command, wait_command,
    token_command, web_command;

enum flag_type {
    FLAG_SWITCH, /* sets a bool */
    FLAG_TEXT,   /* a const char * */
    FLAG_NUMBER, /* an int64_t */
    FLAG_SIZE,   /* an int64_t */
};

struct flag {
    const char *name;
    enum flag_type type;
    void *value;
    int64_t min, max;
    const char *letter; /* of a switch that has a short form too */
};

/* `flags` ends with a row that has no name. Returns the operands, which must number from `min` to
 * `max`. Exits on --help, and on a mistake. */
char **read_flags(const struct subcommand *command, int argc, char **argv, const struct flag *flags,
                  int min, int max);

/* A handle on the local cluster in `directory` if that is given, and else on the one at hand. */
struct muster *connect_to(const char *directory);
struct path socket_for(const char *directory); /* that such a handle uses */

/* Ends the program with the request's message, unless it succeeded. */
void require(const struct muster *muster, enum muster_status status);

/* Asks, unless --yes was given, and ends the program unless the answer is yes. */
__attribute__((format(printf, 2, 3))) void confirm(bool yes, const char *format, ...);

/* Where an admin's command finds the cluster's files. */
struct target_cluster {
    bool local;
    struct path directory; /* the local cluster's, or that of `config` */
    struct path config;
    struct path authority;
};

/* The arguments are those of --config and --dir, or NULL. */
struct target_cluster find_site(const char *config, const char *directory);
