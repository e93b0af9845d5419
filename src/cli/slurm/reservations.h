/* reservations.h - reservations as Slurm's commands show them. */
#pragma once

#include "dialect/slurm/field.h"
#include "muster.h"

/* Its row is a struct muster_object. */
extern const struct field reservation_record[];

/* A cluster that is too old to have any has none. Exits on a failure. */
void visit_reservations(struct muster *muster, muster_visit *visit, void *context);

int list_reservations(struct muster *muster, bool with_header); /* as sinfo -T does */
