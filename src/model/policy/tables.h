/* tables.h - the attributes that make up a site's policy. */
#pragma once

#include "model/attributes/attribute.h"

extern const struct table server_table, queue_table, limitset_table;

/* The rows that those three share. */
extern const struct table policy_table;
