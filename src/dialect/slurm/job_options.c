#include "dialect/slurm/job_options.h"

#include "base/alloc.h"
#include "base/text.h"

#define BATCH .commands = "sbatch"
#define STEP .commands = "srun"
#define ALLOC .commands = "salloc"
#define NOT_STEP .commands = "sbatch,salloc"
#define NOT_ALLOC .commands = "sbatch,srun"
#define NOT_BATCH .commands = "srun,salloc"

#define PINNING "tasks are bound only by --cpu-bind and --gpu-bind"
#define CORES "a CPU is a whole core here"
#define NO_TOPOLOGY "nodes are chosen by their switches alone; see --switches"
#define NO_CLOCKS "muster sets no clock rates or power caps"
#define NO_PROFILES "only CPU time and peak memory are recorded"
#define NO_BURST_BUFFERS "there are no burst buffers; copy the files in the script"
#define NO_SPECIALIZATION                                                                          \
    "no cores are kept for the system by a job; ask for fewer, with --exclusive"
#define NO_BROADCAST "only the program is sent, as it is"

/* clang-format off */
static const struct option_row rows[] = {
    {"job-name", 'J', "NAME", WORKS, "its name", "JOB_NAME", .heading = "Job options"},
    {"partition", 'p', "NAME,...", WORKS, "it runs in whichever can start it first", "PARTITION"},
    {"account", 'A', "NAME", WORKS, "what it is charged to", "ACCOUNT"},
    {"qos", 'q', "NAME", WORKS, "its quality of service", "QOS"},
    {"reservation", 0, "NAME", WORKS, "run in that one", "RESERVATION"},
    {"switches", 0, "N[@TIME]", WORKS, "wait that long for nodes under so few leaf switches", "REQ_SWITCH"},
    {"time", 't', "TIME", WORKS, "its limit: MINUTES, H:M:S or DAYS-H:M:S", "TIMELIMIT"},
    {"time-min", 0, "TIME", WORKS, "its limit may shrink to this, to start sooner"},
    {"comment", 0, "TEXT", WORKS, "a note on it"},
    {"wckey", 0, "NAME", WORKS, "a label for it", "WCKEY"},
    {"gid", 0, "GROUP", WORKS, "another of your groups to run in"},

    {"nodes", 'N', "MIN[-MAX]", WORKS, "how many nodes; of a range, as many as are free", .heading = "Parallel run options"},
    {"use-min-nodes", 0, NULL, WORKS, "of a range, as few as will do", "USE_MIN_NODES"},
    {"spread-job", 0, NULL, WORKS, "as many nodes as it can use", "SPREAD_JOB"},
    {"ntasks", 'n', "N", WORKS, "how many tasks"},
    {"cpus-per-task", 'c', "N", WORKS, "CPUs for each task", "SRUN_CPUS_PER_TASK"},
    {"ntasks-per-node", 0, "N", WORKS, "tasks on each node"},
    {"tasks-per-node", 0, "N", ALIAS},
    {"ntasks-per-socket", 0, "N", WORKS, "a node's most tasks, for each of its sockets", .echo = "SLURM_NTASKS_PER_SOCKET"},
    {"ntasks-per-core", 0, "N", DIFFERS, "only 1: " CORES, .echo = "SLURM_NTASKS_PER_CORE"},
    {"ntasks-per-gpu", 0, "N", WORKS, "tasks for each GPU", .echo = "SLURM_NTASKS_PER_GPU"},
    {"mincpus", 0, "N", WORKS, "the fewest CPUs on a node"},
    {"overcommit", 'O', NULL, WORKS, "a node's tasks share the CPUs of one", "OVERCOMMIT"},
    {"exclusive", 0, "[=user]", DIFFERS, "all the CPUs and GPUs of its nodes; =user and =mcs are ignored", "EXCLUSIVE"},
    {"mem", 0, "SIZE", WORKS, "memory on each node; 0 is all of it", "MEM_PER_NODE"},
    {"mem-per-cpu", 0, "SIZE", WORKS, "memory for each CPU", "MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SIZE", WORKS, "memory for each GPU", "MEM_PER_GPU"},
    {"gres", 0, "NAME[:TYPE][:N],...", WORKS, "GPUs or the site's resources, on each node", "GRES"},
    {"gpus", 'G', "[TYPE:]N", WORKS, "GPUs in all", "GPUS", .echo = "SLURM_GPUS"},
    {"gpus-per-node", 0, "[TYPE:]N", WORKS, "GPUs on each node", "GPUS_PER_NODE", .echo = "SLURM_GPUS_PER_NODE"},
    {"gpus-per-socket", 0, "[TYPE:]N", WORKS, "GPUs for each of --sockets-per-node", "GPUS_PER_SOCKET", .echo = "SLURM_GPUS_PER_SOCKET"},
    {"gpus-per-task", 0, "[TYPE:]N", WORKS, "GPUs for each task", "GPUS_PER_TASK", .echo = "SLURM_GPUS_PER_TASK"},
    {"cpus-per-gpu", 0, "N", WORKS, "CPUs for each GPU", "CPUS_PER_GPU"},
    {"licenses", 'L', "NAME[:N],...", WORKS, "resources of the whole cluster"},

    {"constraint", 'C', "FEATURES", WORKS, "what its nodes must have, as in a&(b|c) or [b|c]", "CONSTRAINT", .heading = "Constraint options"},
    {"prefer", 0, "FEATURES", WORKS, "a constraint that is tried first"},
    {"nodelist", 'w', "NODES", WORKS, "nodes that it must have, or a file of them"},
    {"nodefile", 'F', "FILE", WORKS, "the same"},
    {"exclude", 'x', "NODES", WORKS, "nodes that it must not have"},
    {"tmp", 0, "SIZE", WORKS, "the least disk that a node has for TMPDIR"},
    {"sockets-per-node", 0, "N", WORKS, "the fewest sockets that a node has"},
    {"cores-per-socket", 0, "N", WORKS, "the fewest cores that a socket has"},
    {"threads-per-core", 0, "N", DIFFERS, "only 1: " CORES, "THREADS_PER_CORE", .echo = "SLURM_THREADS_PER_CORE"},
    {"extra-node-info", 'B', "S[:C[:T]]", WORKS, "those three at once"},
    {"hint", 0, "TYPE", DIFFERS, "only nomultithread and compute_bound: " CORES, "HINT,SLURM_HINT"},

    {"dependency", 'd', "LIST", WORKS, "what it waits for, as in afterok:7:8,singleton", .heading = "Scheduling options"},
    {"kill-on-invalid-dep", 0, "yes|no", WORKS, "whether it is cancelled if that can never hold; by default it is", BATCH},
    {"begin", 'b', "TIME", WORKS, "its earliest start, as in now+1hour or 16:00"},
    {"deadline", 0, "TIME", WORKS, "it is cancelled once it could not be over by then"},
    {"hold", 'H', NULL, WORKS, "it waits for scontrol release"},
    {"nice", 0, "[=N]", WORKS, "lowers its priority, by 100 unless you say"},
    {"priority", 0, "N|TOP", WORKS, "for operators: from 1 to 2048, where 1025 is usual"},
    {"immediate", 'I', "[=SECONDS]", WORKS, "give up unless it starts so soon", "IMMEDIATE", NOT_BATCH},
    {"test-only", 0, NULL, WORKS, "submit nothing, and say when it would start", NOT_ALLOC},
    {"array", 'a', "INDICES", WORKS, "as in 1-100:2%10", "ARRAY_INX,ARRAY", BATCH},
    {"requeue", 0, NULL, WORKS, "it may run again, as after a node's failure", "REQUEUE", BATCH},
    {"no-requeue", 0, NULL, WORKS, "it may not", "NO_REQUEUE", BATCH},
    {"signal", 0, "[B:]SIGNAL[@SECONDS]", WORKS, "warns its steps, or its script, before its time is up", "SIGNAL"},
    {"mail-type", 0, "TYPE,...", DIFFERS, "only BEGIN, END, FAIL, ALL, ARRAY_TASKS and NONE"},
    {"mail-user", 0, "ADDRESS", WORKS, "who gets that mail"},

    {"chdir", 'D', "DIRECTORY", WORKS, "where it starts", "REMOTE_CWD", .heading = "Environment and step options"},
    {"export", 0, "ALL|NONE|NAME[=VALUE],...", WORKS, "the variables that it gets", "SRUN_EXPORT_ENV,EXPORT_ENV", STEP},
    {"export", 0, "ALL|NONE|NAME[=VALUE],...", WORKS, "the variables that it gets; without ALL, also those of a login", "EXPORT", BATCH},
    {"export-file", 0, "FILE", WORKS, "more variables, each ended by a NUL", BATCH},
    {"get-user-env", 0, "[=MODE]", WORKS, "it also gets the variables of a login", "GET_USER_ENV", BATCH},
    {"propagate", 0, "[=LIMIT,...]", WORKS, "which of your ulimits it gets, or NONE; by default all", NOT_ALLOC},
    {"output", 'o', "FILE", WORKS, "for its stdout, with %j %A %a %x %u %N", "OUTPUT", BATCH},
    {"error", 'e', "FILE", WORKS, "for its stderr; by default the same", "ERROR", BATCH},
    {"input", 'i', "FILE", WORKS, "for its stdin", "INPUT", BATCH},
    {"output", 'o', "FILE", WORKS, "for the tasks' stdout, with %t %s %j %N", "STDOUTMODE", STEP},
    {"error", 'e', "FILE", WORKS, "for their stderr", "STDERRMODE", STEP},
    {"input", 'i', "FILE|none|TASK", WORKS, "for their stdin, or the one task that gets yours", "STDINMODE", STEP},
    {"open-mode", 0, "append|truncate", WORKS, "for those files", "OPEN_MODE", NOT_ALLOC},
    {"wrap", 0, "COMMAND", WORKS, "in place of a script", BATCH},
    {"parsable", 0, NULL, WORKS, "print only its id", BATCH},
    {"wait", 'W', NULL, WORKS, "wait for its end, and exit as it does", "WAIT", BATCH},
    {"wait-all-nodes", 0, "0|1", WORKS, "a job always starts with all its nodes up", "WAIT_ALL_NODES", NOT_STEP},
    {"ignore-pbs", 0, NULL, WORKS, "do not read #PBS and #BSUB lines", "IGNORE_PBS", BATCH},
    {"no-shell", 0, NULL, WORKS, "leave the job to run, for srun --jobid", ALLOC},
    {"bell", 0, NULL, WORKS, "ring when it starts", "BELL", ALLOC},
    {"no-bell", 0, NULL, WORKS, "do not", "NO_BELL", ALLOC},
    {"jobid", 0, "JOB", WORKS, "run in that job", STEP},
    {"het-group", 0, "N[-M],...", WORKS, "in those components of a heterogeneous job, and not its first", STEP},
    {"relative", 'r', "N", WORKS, "leave out the job's first N nodes", STEP},
    {"label", 'l', NULL, WORKS, "begin each line with its task's number", "LABELIO", STEP},
    {"unbuffered", 'u', NULL, WORKS, "do not wait for whole lines", "UNBUFFEREDIO", STEP},
    {"pty", 0, NULL, WORKS, "the first task runs in this terminal", STEP},
    {"overlap", 0, NULL, WORKS, "share CPUs with other steps", "OVERLAP", STEP},
    {"exact", 0, NULL, WORKS, "use only the CPUs of its tasks, which are all that any step claims", "EXACT", STEP},
    {"distribution", 'm', "LAYOUT", DIFFERS, "block, cyclic, plane=N or arbitrary, then :block or :cyclic for sockets, then ,pack; fcyclic is cyclic", "DISTRIBUTION", .echo = "SLURM_DISTRIBUTION"},
    {"cpu-bind", 0, "TYPE", DIFFERS, "none, cores, sockets, map_cpu:LIST or mask_cpu:LIST; ldoms are sockets", "CPU_BIND", STEP},
    {"cpu_bind", 0, "TYPE", ALIAS, STEP},
    {"gpu-bind", 0, "TYPE", WORKS, "none, closest, per_task:N, single:N, map_gpu:LIST or mask_gpu:LIST", "GPU_BIND", .echo = "SLURM_GPU_BIND"},
    {"multi-prog", 0, NULL, WORKS, "the executable is a file that gives each task its own", STEP},
    {"bcast", 0, "[=PATH]", WORKS, "first copy the program to each node", "BCAST", STEP},
    {"mpi", 0, "none|pmi2|pmix", WORKS, "what MPI ranks find each other by; by default both", "MPI_TYPE", STEP},
    {"wait", 'W', "SECONDS", WORKS, "end the step so long after its first task", "WAIT", STEP},
    {"task-prolog", 0, "PROGRAM", WORKS, "runs before each task, and may set its variables", "TASK_PROLOG", STEP},
    {"task-epilog", 0, "PROGRAM", WORKS, "runs after each, for at most 5 seconds", "TASK_EPILOG", STEP},
    {"kill-on-bad-exit", 'K', "[=0|1]", WORKS, "end all tasks when one fails", "KILL_BAD_EXIT", STEP},
    {"preserve-env", 'E', NULL, WORKS, "tasks get the job's SLURM_NNODES and SLURM_NTASKS", STEP},
    {"prolog", 0, "PROGRAM", WORKS, "runs here before the step", "PROLOG", STEP},
    {"epilog", 0, "PROGRAM", WORKS, "runs here after it", "EPILOG", STEP},
    {"quit-on-interrupt", 0, NULL, WORKS, "one Ctrl-C goes to the tasks, and not only a second within a second", STEP},
    {"disable-status", 'X', NULL, WORKS, "the same", "DISABLE_STATUS", STEP},
    {"quiet", 'Q', NULL, WORKS, "print only errors"},
    {"verbose", 'v', NULL, WORKS, "print the options, and where tasks start", "DEBUG"},
    {"help", 'h', NULL, WORKS, "print this", .heading = "Help options"},
    COMMON_ROWS,

    {"accel-bind", 0, "TYPE", IGNORED, PINNING, STEP},
    {"mem-bind", 0, "TYPE", IGNORED, PINNING, "MEM_BIND", .echo = "SLURM_MEM_BIND"},
    {"gres-flags", 0, "TYPE", IGNORED, PINNING, "GRES_FLAGS"},
    {"oversubscribe", 's', NULL, IGNORED, "no two jobs share a CPU"},
    {"contiguous", 0, NULL, IGNORED, NO_TOPOLOGY},
    {"network", 0, "TYPE", IGNORED, NO_TOPOLOGY, "NETWORK"},
    {"cpu-freq", 0, "RATE", IGNORED, NO_CLOCKS, "CPU_FREQ_REQ", .echo = "SLURM_CPU_FREQ_REQ"},
    {"gpu-freq", 0, "RATE", IGNORED, NO_CLOCKS, "GPU_FREQ", .echo = "SLURM_GPU_FREQ"},
    {"power", 0, "FLAGS", IGNORED, NO_CLOCKS, "POWER"},
    {"profile", 0, "TYPE", IGNORED, NO_PROFILES, "PROFILE", .echo = "SLURM_PROFILE"},
    {"acctg-freq", 0, "TYPE=SECONDS", IGNORED, NO_PROFILES, "ACCTG_FREQ"},
    {"no-kill", 'k', "[=off]", IGNORED, "a job that loses a node is requeued or ended", "NO_KILL"},
    {"mcs-label", 0, "LABEL", IGNORED, "nodes are not kept to one label; use --exclusive"},
    {"delay-boot", 0, "MINUTES", IGNORED, "no node is rebooted for a job", "DELAY_BOOT"},
    {"get-user-env", 0, "[=MODE]", IGNORED, "the command runs here, with your variables", ALLOC},
    {"kill-command", 'K', "[=SIGNAL]", IGNORED, "the command runs on when the job ends", "KILL_CMD", ALLOC},
    {"threads", 'T', "N", IGNORED, "all nodes are called at once", "THREADS", STEP},
    {"msg-timeout", 0, "SECONDS", IGNORED, "srun waits through any outage", STEP},
    {"slurmd-debug", 0, "LEVEL", IGNORED, "agents keep their own logs", STEP},
    {"compress", 0, "[=TYPE]", IGNORED, NO_BROADCAST, "COMPRESS", STEP},
    {"bcast-exclude", 0, "PATH,...", IGNORED, NO_BROADCAST, "BCAST_EXCLUDE", STEP},
    {"send-libs", 0, "[=yes|no]", IGNORED, NO_BROADCAST, "SEND_LIBS", STEP},

    {"bb", 0, "SPEC", REFUSED, NO_BURST_BUFFERS, "BURST_BUFFER"},
    {"bbf", 0, "FILE", REFUSED, NO_BURST_BUFFERS},
    {"cluster-constraint", 0, "FEATURES", REFUSED, "there are no federations; submit on the cluster that you want"},
    {"container", 0, "BUNDLE", REFUSED, "muster starts no containers; run apptainer or podman in the job", "SRUN_CONTAINER,CONTAINER"},
    {"core-spec", 'S', "N", REFUSED, NO_SPECIALIZATION, "CORE_SPEC"},
    {"thread-spec", 0, "N", REFUSED, NO_SPECIALIZATION, "THREAD_SPEC"},
    {"reboot", 0, NULL, REFUSED, "no node is rebooted for a job; ask an operator"},
    {"uid", 0, "USER", DIFFERS, "only with --test-only, for a manager; else use sudo -u USER"},
    {"batch", 0, "FEATURES", REFUSED, "the script runs on the job's first node; use --constraint", "BATCH", BATCH},
    {"x11", 0, "[=NODES]", REFUSED, "X11 is not forwarded; use ssh -X to a node of the job", NOT_BATCH},
    {"resv-ports", 0, "[=N]", REFUSED, "no ports are kept for a step; let the program bind port 0", "RESV_PORTS", STEP},
    {"no-allocate", 'Z', NULL, REFUSED, "tasks run only in a job; use ssh", STEP},
};
/* clang-format on */

const struct option_table job_option_table = {rows, COUNT(rows)};

#define OF_A_COMPONENT                                                                             \
    "nodes,use-min-nodes,spread-job,ntasks,cpus-per-task,ntasks-per-node,ntasks-per-socket,"       \
    "ntasks-per-core,ntasks-per-gpu,mincpus,overcommit,exclusive,mem,mem-per-cpu,mem-per-gpu,"     \
    "gres,"                                                                                        \
    "gpus,gpus-per-node,gpus-per-socket,gpus-per-task,cpus-per-gpu,constraint,prefer,nodelist,"    \
    "nodefile,exclude,tmp,sockets-per-node,cores-per-socket,threads-per-core,extra-node-info,"     \
    "hint,"                                                                                        \
    "het-group,relative,overlap,exact"

void share_options(struct options *first)
{
    for (struct options *later = first->next; later; later = later->next) {
        for (size_t i = 0; i < COUNT(rows); i++) {
            struct option_value *shared = &first->values[i], *own = &later->values[i];

            if (!own->text || rows[i].support == IGNORED || list_has(OF_A_COMPONENT, rows[i].name))
                continue;
            if (shared->text ? !same(shared->text, own->text) : same(rows[i].name, "partition"))
                note_conflict(later, rows[i].name,
                              "all components of a heterogeneous job share the first's --%s; give "
                              "it only there",
                              rows[i].name);
            else
                *shared = *own;
            own->text = NULL;
        }
    }
}
