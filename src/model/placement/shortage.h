/* shortage.h - why a job does not fit into some room. */
#pragma once

#include "model/placement/node_match.h"

/* Adds what is lacking: "mem (a chunk needs 2gb, the most on one node is 1gb)". */
void explain_shortage(struct text *to, const struct fit_request *request, const struct room *room);

/* Adds how many nodes fail for which reason: "of 5 nodes, 3 have too little ncpus free, ...". */
void tell_census(struct text *to, const struct fit_request *request, const struct room *room);

/* Adds what keeps a job off one node: "had 1 ncpus free, and it needs 4". */
void tell_obstacle(struct text *to, const struct node *node, struct obstacle obstacle);
