/* labels.h - a task's output with its number before each line. */
#pragma once

#include "wire/wire.h"

/* The numbers are as wide as those of that many tasks need. */
void write_labelled(int fd, const TaskOutput *output, uint32_t task_count);
