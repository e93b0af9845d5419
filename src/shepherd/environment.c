#include "shepherd/environment.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "base/units.h"
#include "dialect/slurm/variables.h"
#include "node/node_share.h"
#include "shepherd/scratch.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

enum {
    MAX_LOGIN_BYTES = 1 << 20
};

struct variable {
    const char *name, *value; /* NULL unsets it */
    bool fixed;               /* whatever the submission says */
};

static void set_all(const struct variable *variables, size_t count)
{
    for (const struct variable *variable = variables; variable < variables + count; variable++) {
        if (variable->value)
            setenv(variable->name, variable->value, variable->fixed);
        else
            unsetenv(variable->name);
    }
}

/* So that a plain mpirun finds the job's nodes, reaches them without ssh, and leaves pinning to us.
 * Open MPI up to 4 reads OMPI_, from 5 on PRTE_, and MPICH reads HYDRA_ and PBS_NODEFILE. */
static void guide_mpi(const char *nodefile)
{
    struct path shell = path_in(programs_directory().text, "pbs_tmrsh");
    const struct variable variables[] = {
        {"OMPI_MCA_orte_default_hostfile", nodefile, true},
        {"OMPI_MCA_orte_keep_fqdn_hostnames", "1"},
        {"OMPI_MCA_plm_rsh_agent", shell.text},
        {"OMPI_MCA_plm", "rsh"},
        {"OMPI_MCA_ras", "^slurm"},
        {"OMPI_MCA_if_base_do_not_resolve", "1"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"PRTE_MCA_prte_default_hostfile", nodefile, true},
        {"PRTE_MCA_prte_keep_fqdn_hostnames", "1"},
        {"PRTE_MCA_plm_ssh_agent", shell.text},
        {"PRTE_MCA_hwloc_default_binding_policy", "none"},
        {"HYDRA_RMK", "pbs"},
        {"HYDRA_LAUNCHER", "rsh"},
        {"HYDRA_LAUNCHER_EXEC", shell.text},
    };

    set_all(variables, COUNT(variables));
}

/* Open MPI names its folders and its shared memory by the host, so nodes that share one would take
 * each other's. */
static void separate_mpi_daemons(const struct job_context *context)
{
    struct path folder = path_in(context->scratch, path_with("mpi.", context->launch->node).text);

    mkdir(folder.text, 0700);
    EACH_ITEM (name, "OMPI_MCA_orte_tmpdir_base,OMPI_MCA_btl_vader_backing_directory,"
                     "PRTE_MCA_prte_tmpdir_base,OMPI_MCA_btl_sm_backing_directory")
        setenv(name.text, folder.text, true);
}

/* A job that can open only its own GPUs sees them numbered from 0. */
static char *visible_gpus(const Launch *launch, const Terms *terms)
{
    struct text gpus = {0};

    for (size_t i = 0; i < terms->n_gpus; i++) {
        bool is_found = i < terms->n_found_gpus;
        const Gpu *gpu = is_found ? terms->found_gpus[i] : NULL;
        uint32_t number = is_found ? gpu->index : terms->gpus[i];

        if (is_found && hides_other_gpus(launch, terms)) {
            number = 0;
            for (size_t j = 0; j < terms->n_found_gpus; j++)
                number += terms->found_gpus[j]->index < gpu->index;
        }
        text_printf(&gpus, "%s%s", i ? "," : "",
                    gpu && gpu->is_slice ? gpu->uuid : show_integer(number).text);
    }
    return text_take(&gpus);
}

/* A task comes with the variables of the node that has started it. */
static void describe_gpus(const struct job_context *context)
{
    const Terms *terms = context->terms;
    bool is_slurms = context->launch->job->dialect == DIALECT__SLURM;
    char *visible = visible_gpus(context->launch, terms);
    struct text numbers = {0};

    for (size_t i = 0; i < terms->n_gpus; i++)
        text_printf(&numbers, "%s%" PRIu32, i ? "," : "", terms->gpus[i]);

    const char *if_any = terms->n_gpus && (is_slurms || terms->n_found_gpus) ? visible : NULL;
    struct shown count = show_integer((int64_t)terms->n_gpus);
    const struct variable variables[] = {
        {"CUDA_VISIBLE_DEVICES", visible, true},
        {"ROCR_VISIBLE_DEVICES", if_any, true},
        {"GPU_DEVICE_ORDINAL", if_any, true},
        {"CUDA_DEVICE_ORDER", terms->n_found_gpus ? "PCI_BUS_ID" : getenv("CUDA_DEVICE_ORDER")},
        /* Or MPICH would lay the first node's variables over these. pbs_tmrsh carries the rest. */
        {"HYDRA_ENV",
         terms->n_gpus && context->launch->job->n_shares > 1 ? "none" : getenv("HYDRA_ENV")},
        {"SLURM_JOB_GPUS", is_slurms ? numbers.data : NULL, true},
        {"SLURM_GPUS_ON_NODE", is_slurms && terms->n_gpus ? count.text : NULL, true},
    };

    set_all(variables, COUNT(variables));
    text_free(&numbers);
    free(visible);
}

static void describe_place(const struct job_context *context, int64_t number)
{
    const Launch *launch = context->launch;
    struct node_share share = node_share_of(launch);
    int64_t threads = launch->job->chunks[share.first->chunk]->ompthreads;
    struct shown ncpus = show_integer(threads ? threads : share.first->ncpus);
    struct shown node_number = show_integer(share.node_number);
    struct shown task_number = show_integer(number);
    struct path nodefile = path_in(context->scratch, "nodes");
    struct path tmpdir = path_in(context->scratch, "tmp");
    struct shown attempt = show_integer(launched_run_count(launch->job));
    struct shown nodes = show_integer(share.node_count);
    struct shown all_ncpus = show_integer(share.all_ncpus);
    struct shown node_ncpus = show_integer(share.ncpus);
    bool is_slurms = launch->job->dialect == DIALECT__SLURM || *launch->job->starter;
    const struct variable variables[] = {
        {"OMP_NUM_THREADS", threads || !is_slurms ? ncpus.text : getenv("OMP_NUM_THREADS"),
         threads},
        {"NCPUS", ncpus.text, true},
        {"TMPDIR", tmpdir.text, true},
        {"PBS_NODEFILE", nodefile.text, true},
        {"PBS_NODENUM", node_number.text, true},
        {"PBS_TASKNUM", task_number.text, true},
        {"MUSTER_ATTEMPT", attempt.text, true},
        {"MUSTER_NODE", launch->node, true},
        {"PBS_NUM_NODES", nodes.text, true}, /* these three are Torque's */
        {"PBS_NUM_PPN", node_ncpus.text, true},
        {"PBS_NP", all_ncpus.text, true},
        {"MUSTER_SOCKET", *launch->socket ? launch->socket : NULL, true},
    };

    set_all(variables, COUNT(variables));
    describe_gpus(context);
    guide_mpi(nodefile.text);
    if (shares_scratch(context))
        separate_mpi_daemons(context);
}

static void add_slurm_variables(struct words *to, const Launch *launch, bool is_step)
{
    const LaunchedJob *job = launch->job;

    if (!is_step || !getenv("SLURM_JOB_NODELIST")) {
        struct layout cpus = layout_of_launch(job, 0);

        add_allocation_variables(
            to, &(struct allocated_job){launch->job_name,
                                        (int64_t)job->element_number,
                                        &cpus,
                                        {job->tasks, job->tasks_per_node, job->cpus_per_task}});
        layout_free(&cpus);
    }
    add_node_variables(to, &(struct job_on_node){launch->job_name, job->queue, launch->node,
                                                 node_share_of(launch).ncpus,
                                                 launched_run_count(job), ""});
}

static void describe_slurm_script(const struct job_context *context)
{
    struct words variables = {0};

    add_slurm_variables(&variables, context->launch, false);
    add_script_variables(&variables, context->scratch);
    set_variables(&variables);
}

void describe_slurm_step(const struct job_context *context)
{
    struct words variables = {0};

    add_slurm_variables(&variables, context->launch, true);
    set_variables(&variables);
}

/* What the profile prints goes nowhere. If it fails, the job has only the variables that it was
 * given. */
static void take_login_environment(const struct job_context *context, const struct login *login)
{
    struct path dump = path_in(context->scratch, "environment");
    struct text command = {0}, variables = {0};
    struct words bare = {0};
    struct error unused;
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

    words_printf(&bare, "HOME=%s", login->home);
    words_printf(&bare, "SHELL=%s", login->shell);
    words_printf(&bare, "USER=%s", context->launch->job->owner);
    words_printf(&bare, "LOGNAME=%s", context->launch->job->owner);
    words_printf(&bare, "PATH=" DEFAULT_PATH);
    text_printf(&command, "exec /usr/bin/env -0 >");
    text_add_quoted(&command, dump.text);

    const char *argv[] = {format_string("-%s", basename(login->shell)), "-c", command.data, NULL};
    pid_t shell = process_start(&(struct program){argv, -1, nowhere, login->shell,
                                                  (const char *const *)bare.all, login->home});

    if (shell > 0 && waitpid(shell, NULL, 0) == shell &&
        read_file(dump.text, MAX_LOGIN_BYTES, &variables, &unused))
        EACH_WORD (variable, text_bytes(&variables))
            putenv(lend(variable));
    if (getenv("PATH"))
        setenv("PATH", format_string("%s:%s", getenv("PATH"), programs_directory().text), true);
    unsetenv("PWD");
}

void set_environment(const struct job_context *context, const struct login *login,
                     const TaskProgram *task, int64_t number)
{
    const Launch *launch = context->launch;
    const LaunchedJob *job = launch->job;
    struct shown index = show_integer(launch->array_index);
    struct path commands = programs_directory();
    char *path = format_string(DEFAULT_PATH ":%s", commands.text);
    bool is_element = launch->array_index >= 0;
    const struct variable variables[] = {
        {"HOME", login->home},
        {"SHELL", login->shell},
        {"PATH", path},
        {"MUSTER_BIN", commands.text, true},
        {"USER", job->owner, true},
        {"LOGNAME", job->owner, true},
        {"ENVIRONMENT", job->interactive ? NULL : "BATCH", true},
        {"PBS_ENVIRONMENT", job->interactive ? "PBS_INTERACTIVE" : "PBS_BATCH", true},
        {"PBS_JOBID", launch->job_name, true},
        {"PBS_JOBNAME", job->name, true},
        {"PBS_JOBDIR", login->home, true},
        {"PBS_QUEUE", job->queue, true},
        {"PBS_O_QUEUE", *job->first_queue ? job->first_queue : job->queue, true},
        {"PBS_ARRAY_ID", is_element ? launch->array_name : NULL, true},
        {"PBS_ARRAY_INDEX", is_element ? index.text : NULL, true},
        {"PBS_ARRAYID", is_element ? index.text : NULL, true}, /* Torque's name */
    };

    clearenv();
    if (!task && job->login_environment)
        take_login_environment(context, login);
    EACH_WORD (variable, bytes_of(launch->environment))
        putenv(lend(variable));
    EACH_WORD (variable, task ? bytes_of(task->environment) : (struct bytes){0})
        putenv(lend(variable));

    /* A login shell may start PATH afresh, so one that was passed is put back afterwards. */
    const char *passed = getenv("PATH");

    if (passed && (!task || task->is_job))
        setenv("MUSTER_PATH", passed, true);
    set_all(variables, COUNT(variables));
    describe_place(context, number);
    if (!task && job->dialect == DIALECT__SLURM)
        describe_slurm_script(context);
    free(path);
}
