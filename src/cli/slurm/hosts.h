/* hosts.h - lists of nodes as users write them, such as "n[1-3],login". Both exit on a mistake. */
#pragma once

#include "base/words.h"

struct words hosts_expand(const char *hosts);
bool hosts_include(const char *hosts, const char *node);
