/* account_consistency.h - as consistency.h, for accounts, associations, users and QOS. */
#pragma once

#include "model/accounts/qos.h"
#include "model/state/outcome.h"

struct outcome check_account(const struct state *state, const struct account *account,
                             AccountRecord *draft);
struct outcome check_association(const struct state *state, const AccountRecord *draft);
struct outcome check_user(const struct state *state, const UserRecord *draft);
struct outcome check_qos(const struct state *state, const QosRecord *draft);

struct outcome check_account_deletion(const struct state *state, const struct account *account);
struct outcome check_qos_deletion(const struct state *state, const struct qos *qos);

/* For a list whose names may follow a sign. */
struct outcome check_qos_exist(const struct state *state, const char *list);

/* Whether it may name an object of that kind. */
bool check_object_name(const struct state *state, Kind kind, const char *name, struct error *error);
