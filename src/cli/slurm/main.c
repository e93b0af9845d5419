/* main.c - the Slurm commands, and under its own name the parts of them that run on nodes. */
#include <errno.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/slurm/pmi.h"
#include "cli/slurm/slurm.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {&sbatch, &squeue,   &scancel, &sinfo,
                                                     &sacct,  &scontrol, &srun,    &salloc};
    bool is_on_node = argc > 1 && same(program_invocation_short_name, "muster-slurm");

    if (is_on_node && same(argv[1], "script"))
        return start_script(argv + 2);
    if (is_on_node && same(argv[1], "step"))
        return run_step(argv + 2);
    if (is_on_node && same(argv[1], "funnel"))
        return run_funnel();
    return run_named_command(commands, COUNT(commands), "slurm 22.05 (muster " MUSTER_VERSION ")",
                             argc, argv);
}
