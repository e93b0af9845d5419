/* targets.h - each parser that we wrote, followed as far as its result goes: into a state, through
 * the scheduler, and out again as attributes. */
#pragma once

#include "base/text.h"

/* Feeds the input to the target that $TARGET names. It returns, unless something is wrong. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A fresh cluster of two nodes gets a request, which may be a change or a query. */
struct Request;
void try_request(struct Request *request);
