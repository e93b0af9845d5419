/* main.c - the Slurm commands, and under its own name the parts of them that run on nodes. */
#include <errno.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/slurm/format1_pmi.h"
#include "cli/slurm/help.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/slurm.h"

int main(int argc, char **argv)
{
    static const struct command *const commands[] = {
        &sbatch, &srun,    &salloc, &squeue,   &sinfo,  &sacct, &scancel, &scontrol,
        &sstat,  &sattach, &sbcast, &sacctmgr, &sshare, &sprio, &sreport, &seff};
    bool is_on_node = argc > 1 && same(program_invocation_short_name, "muster-slurm");

    if (is_on_node && same(argv[1], "script"))
        return start_script(argv + 2);
    if (is_on_node && same(argv[1], "step"))
        return run_step(argv + 2);
    if (is_on_node && same(argv[1], "funnel"))
        return run_funnel();
    if (is_on_node && same(argv[1], "--differences")) {
        print_differences(commands, COUNT(commands) - 1); /* seff has no options */
        print_scontrol_refusals();
        return 0;
    }
    return run_named_command(commands, COUNT(commands), SLURM_VERSION, argc, argv);
}
