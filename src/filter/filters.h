/* filters.h - a site's submit filters, loaded and ready to judge. Nothing here bounds their time.
 */
#pragma once

#include "wire/wire.h"

struct filters *filters_new(void);
void filters_free(struct filters *filters);

/* Runs each in turn, until one refuses. One that fails refuses too: a gate must not open because
 * it is broken. The caller frees the verdict. A call with no caller only loads them. */
FilterVerdict *filters_judge(struct filters *filters, const FilterCall *call);
