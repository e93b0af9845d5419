#include "model/state/slots.h"

void resources_add(struct resources *total, const struct resources *part, int64_t times)
{
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        total->of[slot] += times * part->of[slot];
}
