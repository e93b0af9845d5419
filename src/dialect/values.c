#include "dialect/values.h"

const char *text_of(const struct muster_object *object, const char *name, const char *otherwise)
{
    const struct muster_value *value = muster_get(object, name);

    return value ? value->text : otherwise;
}

int64_t number_of(const struct muster_object *object, const char *name, int64_t otherwise)
{
    const struct muster_value *value = muster_get(object, name);

    return value ? value->number : otherwise;
}
