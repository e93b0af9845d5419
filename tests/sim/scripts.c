/* scripts.c - in some runs, some jobs have scripts that go through the log in pieces. */
#include <string.h>

#include "model/verbs/script_piece.h"
#include "sim/sim.h"

ProtobufCBinaryData script_of(int64_t submission)
{
    ProtobufCBinaryData script = {0};

    if (sim.seed % 32 == 0 && submission % 4 == 0) {
        script.len = SCRIPT_PIECE_BYTES + (size_t)submission;
        script.data = must(malloc(script.len));
        memset(script.data, (int)submission, script.len);
    }
    return script;
}

void check_script(const Launch *launch)
{
    ProtobufCBinaryData submitted = script_of(strtoll(launch->job->name, NULL, 10));

    if (bytes_compare(bytes_of(submitted), bytes_of(launch->script)) != 0)
        violation("job %s was launched with another script than its own", launch->job_name);
    if (submitted.len)
        cover("large scripts launched");
    free(submitted.data);
}
