/* shepherd.h - the process that minds one attempt. It needs neither agent nor heads: it starts the
 * job, holds it to its walltime, kills whatever is left, and leaves the ending in its folder. */
#pragma once

int shepherd_main(const char *folder);
