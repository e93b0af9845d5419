#include "base/ulimits.h"

#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "base/alloc.h"
#include "base/units.h"

static const struct ulimit {
    const char *name;
    __rlimit_resource_t resource;
} ulimits[] = {
    {"as", RLIMIT_AS},         {"core", RLIMIT_CORE},   {"cpu", RLIMIT_CPU},
    {"data", RLIMIT_DATA},     {"fsize", RLIMIT_FSIZE}, {"memlock", RLIMIT_MEMLOCK},
    {"nofile", RLIMIT_NOFILE}, {"nproc", RLIMIT_NPROC}, {"rss", RLIMIT_RSS},
    {"stack", RLIMIT_STACK},
};

static bool stands_for(const char *name, const struct ulimit *ulimit)
{
    return same_ignoring_case(name, "all") || same_ignoring_case(name, ulimit->name);
}

static bool check_ulimit_name(const char *name, struct error *error)
{
    ARRAY_EACH (ulimit, ulimits)
        if (stands_for(name, ulimit))
            return true;
    return fail(
        error,
        "\"%.32s\" is not all, as, core, cpu, data, fsize, memlock, nofile, nproc, rss or stack",
        name);
}

bool ulimits_describe(struct text *to, const char *names, struct error *error)
{
    EACH_ITEM (name, names) {
        if (!check_ulimit_name(name.text, error))
            return false;
        text_separate(to, ",");
        text_printf(to, "%s=unlimited", name.text);
        ARRAY_EACH (ulimit, ulimits) {
            struct rlimit own;

            if (stands_for(name.text, ulimit) && getrlimit(ulimit->resource, &own) == 0 &&
                own.rlim_cur <= INT64_MAX)
                text_printf(to, ",%s=%ju", ulimit->name, (uintmax_t)own.rlim_cur);
        }
    }
    return true;
}

/* Cuts the item short after its name. */
static bool parse_ulimit(char *item, rlim_t *value, struct error *error)
{
    const char *name = strsep(&item, "=");
    int64_t number = -1;
    bool valid = check_ulimit_name(name, error) &&
                 ((item && same(item, "unlimited")) ||
                  parse_integer(item ? item : "", 0, INT64_MAX, &number, error));

    *value = number < 0 ? RLIM_INFINITY : (rlim_t)number;
    return valid;
}

bool ulimits_check(const char *list, struct error *error)
{
    EACH_ITEM (item, list)
        if (!parse_ulimit(item.text, &(rlim_t){0}, error))
            return false;
    return true;
}

void ulimits_set(const char *list)
{
    EACH_ITEM (item, list) {
        struct error unused;
        struct rlimit limit;
        rlim_t value;

        if (!parse_ulimit(item.text, &value, &unused))
            continue;
        ARRAY_EACH (ulimit, ulimits) {
            if (stands_for(item.text, ulimit) && getrlimit(ulimit->resource, &limit) == 0) {
                limit.rlim_cur = MIN(value, limit.rlim_max);
                setrlimit(ulimit->resource, &limit);
            }
        }
    }
}
