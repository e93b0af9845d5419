/* staged_file.h - the lists in a job's stagein and stageout: "LOCAL@HOST:REMOTE,...". */
#pragma once

#include "base/error.h"

/* They point into the list. */
struct staged_file {
    const char *local, *host, *remote;
};

/* Cuts the first off *list, which is NULL after the last. */
bool staged_file_cut(char **list, struct staged_file *file, struct error *error);

bool staged_files_check(const char *list, struct error *error);
