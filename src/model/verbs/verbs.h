/* verbs.h - what users can ask for, one file to a verb. Each checks first, and then changes the
 * state in steps that cannot fail. The caller has passed caller_check(). */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

struct outcome submit_job(struct state *state, const Caller *caller, const Submit *submit);
struct outcome delete_job(struct state *state, const Caller *caller, const DeleteJob *request);
struct outcome hold_job(struct state *state, const Caller *caller, const HoldJob *request);
struct outcome alter_job(struct state *state, const Caller *caller, const AlterJob *request);
struct outcome rerun_job(struct state *state, const Caller *caller, const RerunJob *request);
struct outcome signal_job(struct state *state, const Caller *caller, const SignalJob *request);
struct outcome signal_part(struct state *state, const Caller *caller, const SignalPart *request);
struct outcome order_jobs(struct state *state, const Caller *caller, const OrderJobs *request);
struct outcome adopt_job(struct state *state, const Caller *caller, const AdoptJob *adoption);
struct outcome run_job(struct state *state, const Caller *caller, const RunJob *request);
struct outcome configure(struct state *state, const Caller *caller, const Configure *request);

/* These two need the leader's sightings too. A transfer or a fault is only checked and recorded
 * here; the leader carries it out when it sees the outcome. */
struct outcome change_head(struct state *state, const UserCommand *command);
struct outcome revoke_certificates(struct state *state, const UserCommand *command);

/* What must hold of a job's attributes together, at submission and after a change. */
struct outcome check_description(const Caller *caller, const JobRecord *job, bool has_new_group);

/* Fills in a new record as submit_job() would, but for its id and its times. */
struct outcome draft_job(const struct state *state, const Caller *caller, const Submit *submit,
                         JobRecord *job);
struct outcome draft_adopted_job(const struct state *state, const Caller *caller,
                                 const AdoptJob *adoption, const Submit *submit, JobRecord *job);

/* Takes over a draft. Unless its `outcome` is a refusal, the job gets its id and its place. */
struct outcome enter_job(struct state *state, JobRecord *job, const Submit *submit,
                         struct outcome outcome);
