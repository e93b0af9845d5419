/* maintenance.h - taking nodes out of service a few at a time, as their jobs end.
 *
 * Each node's turn is in its own record, and its agent learns of it from its plan. So a maintenance
 * needs nobody to drive it, and goes on under any leader. */
#pragma once

#include "model/attributes/attribute.h"

extern const struct table maintenance_table;

struct outcome check_maintenance(const struct state *state, const struct named *before,
                                 const MaintenanceRecord *draft);

/* Call when it has been made. Gives each of its nodes a turn. */
void maintenance_begin(struct state *state, const MaintenanceRecord *maintenance);

/* For the catalog: it waits for no more nodes. */
void maintenance_removing(struct state *state, void *maintenance);

int64_t maintenances_due_ms(const struct state *state); /* or NEVER */
void maintenances_advance(struct state *state);

/* What the node's agent is to do now, for the caller to free; or NULL. */
MaintenanceOrder *maintenance_order_for(const struct state *state, const struct node *node);

const char *phase_name(NodeTurn__Phase phase);
bool has_stopped(const MaintenanceRecord *maintenance); /* for its failures */
