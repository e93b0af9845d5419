/* cluster.h - the life of the cluster itself: its founding, its restoring, and its leaders. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

struct outcome found_cluster(struct state *state, const Found *found);
struct outcome restore_cluster(struct state *state, const Restore *restore);

/* Whether it would tell the state anything new. */
bool leadership_is_news(const struct state *state, const Leadership *leadership);
bool raises_format(const struct state *state, const Leadership *leadership);
struct outcome note_leadership(struct state *state, const Leadership *leadership);

/* The same for a head whose state has been found to differ. The first returns NULL if it never has.
 */
const Divergence *divergence_of(const ServerRecord *server, const char *head);
bool divergence_is_news(const ServerRecord *server, const Divergence *divergence);
struct outcome note_divergence(struct state *state, const Divergence *divergence);

/* Replaces the server's list with copies of those heads, which may be in it. NULLs are left out. */
void set_heads(ServerRecord *server, HeadRecord *const *heads, size_t count);
