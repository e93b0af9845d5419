/* pmix_handover.h - what a launcher and muster-pmix share.
 *
 * They exchange StepMessages on the latter's stdin, of which the first is the launch. */
#pragma once

#define PMIX_PROGRAM "muster-pmix"
#define PMIX_SERVER_NAME "muster-server" /* its own namespace, in which it is rank 0 */

enum {
    PMIX_DOOR_FD = 3 /* listens on loopback, and the ranks have been told its port */
};
