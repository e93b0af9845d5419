/* node_table.h - the attributes of a node. */
#pragma once

#include "model/attributes/attribute.h"

extern const struct table node_table;
