/* process_variables.h - numbers in this process's environment. */
#pragma once

#include <stdint.h>

void set_number(const char *variable, int64_t number);
int64_t number_in(const char *variable, int64_t otherwise); /* unless it is positive */
