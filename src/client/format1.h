/* format1.h - a leader of release 0.1.0 sends a job's attributes even when types are asked for. */
#pragma once

#include "client/handle.h"
#include "muster_jobs.h"

/* What such a leader need not send. */
#define ATTRIBUTES_OF_NO_VIEW "Variable_List,argument_list,exec_vnode,Resource_List.select"

/* As much as the attributes tell. The caller frees it; NULL for lack of memory. */
JobView *view_from_attributes(const Object *object);
