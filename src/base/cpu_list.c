#include "base/cpu_list.h"

#include <stdlib.h>

#include "base/text.h"

bool parse_cpu_list(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    EACH_ITEM (range, text) {
        char *rest;
        size_t first = strtoul(range.text, &rest, 10);
        size_t last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;

        if (*rest || last >= CPU_SETSIZE)
            return false;
        for (; first <= last; first++)
            CPU_SET(first, cpus);
    }
    return true;
}

char *show_cpu_list(const cpu_set_t *cpus)
{
    struct text list = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus))
            text_printf(&list, "%s%zu", list.size ? "," : "", cpu);
    return text_take(&list);
}

char *show_cpu_mask(const cpu_set_t *cpus)
{
    struct text mask = {0};

    text_printf(&mask, "0x");
    for (size_t end = CPU_SETSIZE; end > 0; end -= 4) {
        unsigned digit = 0;

        for (size_t bit = 0; bit < 4; bit++)
            digit |= (unsigned)(CPU_ISSET(end - 4 + bit, cpus) != 0) << bit;
        if (digit || mask.size > strlen("0x") || end == 4)
            text_printf(&mask, "%x", digit);
    }
    return text_take(&mask);
}
