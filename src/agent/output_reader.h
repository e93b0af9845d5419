/* output_reader.h - a short-lived process that answers one call for a job's output, as the job's
 * owner. */
#pragma once

#define READER_NAME "muster-reader"

/* The call comes on its standard input, which is a socket. */
int reader_main(void);
