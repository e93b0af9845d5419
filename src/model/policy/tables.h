/* tables.h - the attributes that make up a site's policy. */
#pragma once

#include "model/attributes/attribute.h"

extern const struct table server_table, queue_table, limitset_table;

extern const struct table account_table, association_table, user_table, qos_table, filter_table;

/* The rows that several of those share. */
extern const struct table policy_table;
