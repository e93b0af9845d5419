/* pages.h - the console's files, which are built into the program. */
#pragma once

#include "web/call.h"

/* Returns false if there is none at that path. */
bool serve_page(struct call *call, const char *path);
