/* starter.h - on its first node, a job becomes its script. */
#pragma once

/* Has the signal in that variable sent to this process when --signal says so. */
void arrange_warning(const char *variable);

/* Turns the time after which to warn into a moment, counted from now. */
void start_warning_clock(void);

/* Sets the variables that tell of this node, and of the job's array. */
void set_node_variables(void);
