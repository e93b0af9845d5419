/* help.h - what the tables of options say to people. */
#pragma once

#include "cli/command/command.h"

void print_help(const struct command *command);
void print_usage(const struct command *command);

/* The manual's page of the options that do not work as in Slurm. */
void print_differences(const struct command *const *commands, size_t count);
