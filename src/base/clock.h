/* clock.h - the machine's clocks, for programs without an event loop. */
#pragma once

#include <stdint.h>

int64_t monotonic_ms(void);
int64_t monotonic_us(void);
int64_t wall_ms(void); /* since 1970 */
void sleep_ms(int64_t duration_ms);
