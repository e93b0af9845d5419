/* outcome.h - what a command came to. */
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "wire/wire.h"

struct outcome {
    Status status;
    uint64_t job_id;                     /* that it made, or did not find */
    char attribute[MAX_NAME_LENGTH + 1]; /* that a refusal is about */
    bool is_too_new;     /* it is refused because the state's format has no such thing yet */
    struct error reason; /* for the refusal; beside STATUS__OK, a warning */
};

struct outcome done(void);
__attribute__((format(printf, 1, 2))) struct outcome done_but(const char *format, ...);
__attribute__((format(printf, 2, 3))) struct outcome refuse(Status status, const char *format, ...);

/* Adds the warning of `other`, if it has one, to an outcome that is no refusal. */
struct outcome with_warning(struct outcome outcome, struct outcome other);

static inline bool refused(const struct outcome *outcome)
{
    return outcome->status != STATUS__OK;
}
