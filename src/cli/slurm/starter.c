#include "cli/slurm/starter.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "dialect/slurm/layout.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

enum {
    CANNOT_RUN = 127,
};

void start_warning_clock(void)
{
    if (getenv("SLURM_WARN_AFTER"))
        set_number("SLURM_WARN_AT", time(NULL) + number_in("SLURM_WARN_AFTER", 0));
}

void arrange_warning(const char *variable)
{
    int signal = (int)number_in(variable, 0);
    int64_t wait_s = number_in("SLURM_WARN_AT", 0) - time(NULL);
    pid_t target = getpid();
    sigset_t all;

    if (!signal || wait_s < 0 || fork() != 0)
        return;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_range(0, ~0U, 0);
    if (getppid() == target) {
        sleep_ms(1000 * wait_s);
        kill(target, signal);
    }
    _exit(0);
}

void set_node_variables(void)
{
    setenv("SLURMD_NODENAME", job_variable("MUSTER_NODE"), true);
    setenv("SLURM_CPUS_ON_NODE", job_variable("PBS_NUM_PPN"), true);
    setenv("SLURM_JOB_PARTITION", job_variable("PBS_QUEUE"), true);
    if (getenv("PBS_ARRAY_ID")) {
        setenv("SLURM_ARRAY_JOB_ID", slurm_id(job_variable("PBS_ARRAY_ID")).text, true);
        setenv("SLURM_ARRAY_TASK_ID", job_variable("PBS_ARRAY_INDEX"), true);
    }
    if (number_in("MUSTER_ATTEMPT", 1) > 1)
        set_number("SLURM_RESTART_COUNT", number_in("MUSTER_ATTEMPT", 1) - 1);
}

static void set_variables(void)
{
    static const char *const zeros[] = {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID"};
    struct text nodefile = nodefile_text();
    struct layout cpus = layout_parse(nodefile.data, number_in("SLURM_CPUS_PER_TASK", 1));

    set_job_variables(job_variable("PBS_JOBID"), &cpus);
    set_node_variables();
    setenv("SLURM_STEPS_FILE",
           path_in(directory_of(job_variable("PBS_NODEFILE")).text, "steps").text, true);
    ARRAY_EACH (name, zeros)
        set_number(*name, 0);
    layout_free(&cpus);
    text_free(&nodefile);
}

int start_script(char **argv)
{
    int script = open(*argv, O_RDONLY | O_CLOEXEC);
    uint8_t beginning[4096];
    ssize_t count = read(script, beginning, sizeof beginning);
    struct words command = {0};

    split_shebang((struct bytes){beginning, count > 0 ? (size_t)count : 0}, &command);
    if (command.count == 0)
        fatal(CANNOT_RUN, "%s does not begin with #!", *argv);
    for (; *argv; argv++)
        words_add(&command, copy_string(*argv));
    set_variables();
    start_warning_clock();
    arrange_warning("SLURM_WARN_SCRIPT");
    execv(command.all[0], command.all);
    fatal(CANNOT_RUN, "cannot run %s: %m", command.all[0]);
}
