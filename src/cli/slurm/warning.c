#include "cli/slurm/warning.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "dialect/slurm/job_spec.h"

void start_format1_warning_clock(void)
{
    if (getenv("SLURM_WARN_AFTER"))
        set_number("SLURM_WARN_AT", wall_ms() / 1000 + 1 + number_in("SLURM_WARN_AFTER", 0));
}

struct warning format1_warning(bool for_script)
{
    return (struct warning){
        (int)number_in(for_script ? "SLURM_WARN_SCRIPT" : "SLURM_WARN_STEPS", 0),
        1000 * number_in("SLURM_WARN_AT", 0)};
}

struct warning warning_of(const struct muster_job *job, bool for_script)
{
    const struct muster_job_spec *spec = job->spec;
    int64_t after_ms = 1000 * warning_after_s(spec);

    if (!spec->warning_signal)
        return format1_warning(for_script);
    if (spec->warns_script != for_script || !spec->walltime_s)
        return (struct warning){0};
    return (struct warning){(int)spec->warning_signal, wall_ms() - job->elapsed_ms + after_ms};
}

void arrange_warning(struct warning warning)
{
    int64_t wait_ms = warning.due_ms - wall_ms();
    pid_t target = getpid();
    sigset_t all;

    if (!warning.signal || wait_ms < 0 || fork() != 0)
        return;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_range(0, ~0U, 0);
    if (getppid() == target) {
        sleep_ms(wait_ms);
        kill(target, warning.signal);
    }
    _exit(0);
}
