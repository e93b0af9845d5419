/* cpu_list.h - sets of CPUs as the kernel writes them. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* "0-3,8". */
bool parse_cpu_list(const char *text, cpu_set_t *cpus);

/* "0,1,2,3,8", and "0x10f". The caller frees them. */
char *show_cpu_list(const cpu_set_t *cpus);
char *show_cpu_mask(const cpu_set_t *cpus);
