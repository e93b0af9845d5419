#include "wire/staged_file.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/text.h"

bool staged_file_cut(char **list, struct staged_file *file, struct error *error)
{
    char *rest = trim(strsep(list, ","));

    file->local = strsep(&rest, "@");
    file->host = strsep(&rest, ":");
    file->remote = rest;
    return (rest && *rest && *file->local && isalnum((unsigned char)*file->host)) ||
           fail(error, "write each file as LOCAL@HOST:REMOTE, and not as \"%.64s\"", file->local);
}

bool staged_files_check(const char *list, struct error *error)
{
    char *copy = copy_string(list);
    bool is_valid = true;

    for (char *rest = *copy ? copy : NULL; rest && is_valid;)
        is_valid = staged_file_cut(&rest, &(struct staged_file){0}, error);
    free(copy);
    return is_valid;
}
