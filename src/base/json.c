#include "base/json.h"

#include "base/alloc.h"
#include "base/text.h"

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    struct text spelled = {0};

    if (string)
        return string;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        text_printf(&spelled, *c < 0x80 ? "%c" : "\\x%02x", *c);
    string = must(json_string(text_string(&spelled)));
    text_free(&spelled);
    return string;
}

json_t *json_variables(const char *const *variables, size_t count)
{
    json_t *object = must(json_object());

    for (size_t i = 0; i < count; i++) {
        json_t *whole = json_text(variables[i]);
        const char *name = json_string_value(whole);
        size_t length = strcspn(name, "=");

        json_object_setn_new(object, name, length,
                             json_string(name + length + (name[length] == '=')));
        json_decref(whole);
    }
    return object;
}
