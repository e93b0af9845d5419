#include "cli/slurm/process_variables.h"

#include <stdlib.h>

#include "base/units.h"

void set_number(const char *variable, int64_t number)
{
    setenv(variable, show_integer(number).text, true);
}

int64_t number_in(const char *variable, int64_t otherwise)
{
    const char *text = getenv(variable);
    int64_t number = text ? strtoll(text, NULL, 10) : 0;

    return number > 0 ? number : otherwise;
}
