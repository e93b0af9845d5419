/* gpu_finder.h - asks NVIDIA's and AMD's libraries, where they are installed, what GPUs there are.
 *
 * It is a process of its own, since a library may hang on a GPU that has fallen off, and one that
 * stayed loaded would keep the driver from being replaced. */
#pragma once

#define FINDER_NAME "muster-gpus"

/* Writes a Gpus to the file that is its stdin, those of one type together. */
int finder_main(void);
