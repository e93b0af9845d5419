/* record.h - a log that has every verb, and many ways for each to succeed and to be refused. */
#pragma once

#include "model/state/state.h"

/* What the commands so far have come to. The next are made to fit it, more or less. */
extern struct state *state;

/* record.c */
int64_t random_below(int64_t bound);
const char *one_of(const char *choices); /* of "this|that"; it lasts for the next few calls */
void record(Command command);
void record_packed(struct bytes command);

/* users.c. Settings are written "NAME=VALUE;NAME+=VALUE;NAME-=VALUE;NAME_TO_UNSET". */
void record_some_request(void);
void record_submission(const char *user, const char *settings);
void record_deletion(const char *user, const char *job);
void add_settings(const char *text, Setting ***settings, size_t *count);
void request(const char *user, Change change);

/* False during the scenes that open the log, which are played as written. */
extern bool is_varied;

/* policy.c */
void record_some_policy(void);
void record_policy(const char *directives); /* "c queue NAME SETTINGS\n", with c, s or d */
