/* output_files.h - a job's stdout and stderr. Only its owner may open them. */
#pragma once

#include "shepherd/job_context.h"

/* Makes them this process's own. */
bool open_streams(const Launch *launch, struct error *error);

/* To this process's stdout. */
void copy_prologue_output(const struct job_context *context);

/* On a job's first node, what the epilogue has printed and why the job was cut short are added to
 * its files. The shepherd asks whether there is any of that, and a child of it writes. */
bool has_end_notice(const struct job_context *context, const Ending *ending);
void write_end_notice(const struct job_context *context, const Ending *ending);

bool append_to_stderr(const LaunchedJob *job);
