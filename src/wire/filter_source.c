#include "wire/filter_source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *filter_source_encode(struct bytes lua)
{
    struct text value = {0};

    for (size_t i = 0; i < lua.size; i++) {
        if (lua.data[i] < ' ' || lua.data[i] > '~' || strchr("%\"'\\", lua.data[i]))
            text_printf(&value, "%%%02X", lua.data[i]);
        else
            text_add(&value, &lua.data[i], 1);
    }
    return text_take(&value);
}

void filter_source_decode(struct text *lua, const char *value)
{
    for (; *value; value++) {
        char byte = *value;

        if (byte == '%' && isxdigit((unsigned char)value[1]) && isxdigit((unsigned char)value[2])) {
            byte = (char)strtol((char[]){value[1], value[2], '\0'}, NULL, 16);
            value += 2;
        }
        text_add(lua, &byte, 1);
    }
}
