/* device_filter.h - lets a cgroup open no GPU but its own. */
#pragma once

#include "wire/wire.h"

/* Leaves errno set if it fails. The filter goes with the cgroup. */
bool filter_devices(const char *cgroup, const Terms *terms);
