/* guest_arguments.h - how pam_muster asks muster-shepherd about a login.
 *
 * The option is followed by the agent's directory, the user, and the pid that is to join the user's
 * job, or 0. On joining it prints the session's variables, each ended by a NUL. */
#pragma once

#define GUEST_OPTION "--guest"

enum {
    GUEST_ARGUMENTS = 3,
    GUEST_HAS_NO_JOB = 3, /* an exit status */
};
