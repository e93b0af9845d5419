/* shepherd_pool.h - shepherds that are between attempts. Handing one an attempt costs far less than
 * starting a program. Each is known by the socket that it listens to, and ends when that is closed.
 */
#pragma once

#include "net/loop.h"

struct pool *pool_new(struct loop *loop);

/* Gives the attempt of that spool record, and its own copy of `orders`, to an idle shepherd or to a
 * new one. Returns that shepherd's socket, or -1 with errno set. */
int pool_assign(struct pool *pool, const char *spool_record, int orders);

/* Takes over the socket of a shepherd that has let go of its attempt, or has died. */
void pool_take_back(struct pool *pool, int shepherd);
