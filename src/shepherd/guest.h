/* guest.h - a login joins its user's job on this node. It needs no head, and not even the agent. */
#pragma once

/* See node/guest_arguments.h. */
int guest_main(char **arguments);
