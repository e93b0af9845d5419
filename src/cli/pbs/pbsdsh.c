/* pbsdsh.c - pbsdsh and pbs_tmrsh: from inside a job, run programs on its nodes. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/command/remote_task.h"
#include "cli/pbs/pbs.h"
#include "cli/pbs/pbsdsh_step.h"

enum {
    MAX_AT_ONCE = 900, /* a relay takes 1000 connections of one user */
};

static int run_task(struct muster *muster, const char *node, const char *const *command,
                    bool with_input, bool waits)
{
    struct muster_task task = {job_variable("PBS_JOBID"), node};
    struct muster_task_program program = {command, (const char *const *)environ};
    enum muster_status status = waits ? run_remote(muster, &task, program, with_input)
                                      : muster_task_start(muster, &task, &program);

    return status == MUSTER_OK ? shell_status(task.exit_status) : (report(muster, status), NOT_RUN);
}

static struct words read_nodefile(bool unique)
{
    struct text content = nodefile_text();
    struct words nodes = {0};

    for (char *rest = content.data, *node; (node = strsep(&rest, "\n"));) {
        size_t i = nodes.count;

        while (unique && i > 0 && !same(nodes.all[i - 1], node))
            i--;
        if (*node && (!unique || i == 0))
            words_add(&nodes, copy_string(node));
    }
    text_free(&content);
    if (nodes.count == 0)
        die(EXIT_FAILURE, "PBS_NODEFILE names no node");
    return nodes;
}

static int64_t number_option(char letter, int64_t least)
{
    struct error error;
    int64_t number;

    if (!parse_integer(optarg, least, 1 << 20, &number, &error))
        die(EXIT_USAGE, "-%c: %s", letter, error.text);
    return number;
}

static struct plan read_plan(int argc, char **argv)
{
    struct plan plan = {.waits = true};
    const char *host = NULL;
    int64_t copies = 0, only = -1;
    bool unique = false;

    for (int option; (option = getopt(argc, argv, "+c:n:h:suvo")) != -1;) {
        copies = option == 'c' ? number_option('c', 1) : copies;
        only = option == 'n' ? number_option('n', 0) : only;
        host = option == 'h' ? optarg : host;
        unique |= option == 'u';
        plan.in_turn |= option == 's';
        plan.verbose |= option == 'v';
        plan.waits &= option != 'o';
        if (option == '?')
            usage_error(&pbsdsh);
    }
    if (optind == argc || (copies > 0) + (only >= 0) + (host != NULL) > 1)
        usage_error(&pbsdsh);

    struct words all = read_nodefile(unique);

    plan.first_number = only >= 0 ? only % (int64_t)all.count : 0;
    copies = host || only >= 0 ? 1 : copies ? copies : (int64_t)all.count;
    for (int64_t i = 0; i < copies; i++)
        words_add(&plan.nodes,
                  copy_string(host ? host : all.all[(size_t)(plan.first_number + i) % all.count]));
    words_free(&all);
    return plan;
}

__attribute__((noreturn)) static void become_caller(const struct plan *plan, size_t i,
                                                    char **command)
{
    struct shown number = show_integer(plan->first_number + (int64_t)i);

    setenv("PBS_VNODENUM", number.text, true);

    int status = run_task(must(muster_open(NULL)), plan->nodes.all[i], (const char *const *)command,
                          false, plan->waits);

    tell_of_task(plan, i, status);
    _exit(status);
}

/* Each by a call of its own. */
static int run_apart(const struct plan *plan, char **command)
{
    size_t running = 0;
    int worst = 0;

    for (size_t i = 0; i < plan->nodes.count || running > 0;) {
        int status;

        if (i < plan->nodes.count && running < (plan->in_turn ? 1 : MAX_AT_ONCE)) {
            pid_t pid = fork();

            if (pid < 0)
                die(EXIT_FAILURE, "cannot start a process: %m");
            if (pid == 0)
                become_caller(plan, i, command);
            running++, i++;
        } else if (wait(&status) > 0) {
            status = WIFEXITED(status) ? WEXITSTATUS(status) : NOT_RUN;
            worst = status > worst ? status : worst;
            running--;
        }
    }
    return worst;
}

static int run_pbsdsh(struct muster *muster, int argc, char **argv)
{
    struct plan plan = read_plan(argc, argv);
    int status = plan.waits && !plan.in_turn ? run_as_step(&plan, argv + optind) : NO_STEP;

    (void)muster;
    if (status == NO_STEP)
        status = run_apart(&plan, argv + optind);
    words_free(&plan.nodes);
    return status;
}

/* Its options may stand before the host or after it, as with rsh. -x is ssh's, and harmless. */
static int run_tmrsh(struct muster *muster, int argc, char **argv)
{
    struct text line = {0};
    const char *host = NULL;
    bool with_input = true;
    int i = 1;

    for (; i < argc && (!host || *argv[i] == '-'); i++) {
        if (*argv[i] != '-')
            host = argv[i];
        else if (same(argv[i], "-n"))
            with_input = false;
        else if (same(argv[i], "-l") && i + 1 < argc && !same(argv[++i], job_variable("USER")))
            die(NOT_RUN, "a task runs as the job's owner, and not as %s", argv[i]);
        else if (*argv[i] == '-' && !same(argv[i], "-x"))
            usage_error(&pbs_tmrsh);
    }
    if (i == argc)
        usage_error(&pbs_tmrsh);
    for (; i < argc; i++)
        text_printf(&line, "%s%s", line.size ? " " : "", argv[i]);

    int status = run_task(muster, host, (const char *[]){"/bin/sh", "-c", line.data, NULL},
                          with_input, true);

    text_free(&line);
    return status;
}

const struct command pbsdsh = {
    "pbsdsh",
    "usage: pbsdsh [-c COPIES | -n LINE | -h NODE] [-u] [-s] [-v] [-o] [--] PROGRAM [ARGUMENT...]\n"
    "Runs PROGRAM once for each line of PBS_NODEFILE, on that node, with PBS_VNODENUM set to the "
    "line.\n"
    "It exits with the highest of their statuses.\n"
    "  -c  so many times, going round the lines    -n  only for that line, from 0\n"
    "  -u  once on each node                       -h  only on that node\n"
    "  -s  one after another                       -v  report every exit status\n"
    "  -o  do not wait for them, or print their output\n"
    "example: pbsdsh -u -- sh -c 'cp $PBS_O_WORKDIR/input $TMPDIR'\n",
    run_pbsdsh,
};

const struct command pbs_tmrsh = {
    "pbs_tmrsh",
    "usage: pbs_tmrsh NODE [-l USER] [-n] COMMAND...\n"
    "Stands in for ssh inside a job: a shell runs COMMAND on that node of the job. -n gives it no "
    "input.\n"
    "example: pbs_tmrsh n2 uptime\n",
    run_tmrsh,
};
