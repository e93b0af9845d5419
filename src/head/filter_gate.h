/* filter_gate.h - holds requests back until the submit filters have had their say.
 *
 * Changes are made in the order in which they came, so while one waits here, those behind it do. */
#pragma once

#include "head/head.h"

/* Takes over the request. The verdict is NULL for one that no filter is about. */
typedef void filtered_fn(struct head *head, uint64_t session, Request *request,
                         const FilterVerdict *verdict);

struct filter_gate *filter_gate_new(struct head *head, filtered_fn *pass);

/* Takes over a change or a query. It may be passed on before this returns. */
void filter_gate_enter(struct filter_gate *gate, uint64_t session, Request *request);

/* Forgets every request. Call when the head starts or stops leading. */
void filter_gate_reset(struct filter_gate *gate);
