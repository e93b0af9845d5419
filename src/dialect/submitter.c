#include "dialect/submitter.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

struct user_name submitter_user(const struct submitter *submitter)
{
    struct user_name name;

    if (!submitter->user)
        return user_name(geteuid());
    snprintf(name.text, sizeof name.text, "%s", submitter->user);
    return name;
}

const char *submitter_variable(const struct submitter *submitter, const char *name)
{
    size_t length = strlen(name);

    for (char *const *variable = submitter->environment; variable && *variable; variable++)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return *variable + length + 1;
    return NULL;
}

bool submitter_read_file(const struct submitter *submitter, const char *path, size_t max_bytes,
                         struct text *text, struct error *error)
{
    return submitter->user
               ? fail(error, "%.200s cannot be read from here; give what it holds instead", path)
               : read_file(path, max_bytes, text, error);
}
