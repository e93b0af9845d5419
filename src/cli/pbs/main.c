/* main.c - the PBS commands are links to this one program, which goes by the name it is given. */
#include "base/alloc.h"
#include "base/version.h"
#include "cli/pbs/pbs.h"

static const struct command *const commands[] = {
    &qsub,   &qstat,   &qdel,     &qhold,   &qrls,     &qmgr,     &pbsnodes,  &qalter,
    &qmove,  &qrerun,  &qsig,     &qselect, &tracejob, &pbsdsh,   &pbs_tmrsh, &qrun,
    &qorder, &qenable, &qdisable, &qstart,  &qstop,    &pbs_rsub, &pbs_rstat, &pbs_rdel};

int main(int argc, char **argv)
{
    return run_named_command(commands, COUNT(commands), "pbs_version = " MUSTER_VERSION, argc,
                             argv);
}
