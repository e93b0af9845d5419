/* bootstrap.h - the first state of a cluster, new or from a backup. Its heads are those that the
 * host's configuration lists. This one is the only voter, and takes the others in as they call. */
#pragma once

#include "net/host.h"

bool head_found(struct host *host, const char *manager, bool root_jobs, struct error *error);

/* Reads the backup from `fd`, and sets the head's old state aside once the new one is whole.
 * `next_job_id` may be 0. On success, `report` says what was restored. */
bool head_restore(struct host *host, int fd, uint64_t next_job_id, struct error *report);

/* Fails as that would for any fault of the backup, and changes nothing. */
bool check_backup(int fd, uint64_t next_job_id, int64_t now_ms, struct error *error);
