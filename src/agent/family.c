#include "agent/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/tree.h"

enum {
    MAX_PROC_FILE_BYTES = 8 << 20,
    MAX_SWEEPS = 100,
    SWEEP_MS = 20,
};

struct process {
    pid_t pid;
    pid_t parent;
    char state;
    int64_t cpu_ticks; /* its own, and those of the children that it has reaped */
    enum {
        UNKNOWN,
        OURS,
        OTHER
    } kin;
};

struct processes {
    struct process *all; /* by pid */
    size_t count;
};

static bool read_proc(pid_t pid, const char *name, struct text *content)
{
    struct error unused;
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    text_clear(content);
    return read_file(path, MAX_PROC_FILE_BYTES, content, &unused);
}

static int by_pid(const void *a, const void *b)
{
    return COMPARE(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

/* "PID (NAME) STATE PARENT ...", where the name may hold anything. Fields count as in proc(5). */
static bool parse_stat(char *stat, struct process *process)
{
    char *rest = strrchr(stat, ')');

    if (!rest || strlen(rest) < 4)
        return false;
    process->state = rest[2];
    rest += 3;
    for (int field = 4; field <= 17; field++) {
        int64_t value = strtoll(rest, &rest, 10);

        if (field == 4)
            process->parent = (pid_t)value;
        if (field >= 14)
            process->cpu_ticks += value;
    }
    return true;
}

static struct processes list_processes(void)
{
    struct processes list = {0};
    struct text stat = {0};
    DIR *proc = opendir("/proc");

    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct process process = {pid};

        if (pid && read_proc(pid, "stat", &stat) && parse_stat(stat.data, &process))
            APPEND(list.all, list.count, process);
    }
    if (proc)
        closedir(proc);
    if (list.count)
        qsort(list.all, list.count, sizeof *list.all, by_pid);
    text_free(&stat);
    return list;
}

static bool descends(struct processes list, struct process *process, pid_t ancestor)
{
    if (process->kin == UNKNOWN) {
        struct process *parent = bsearch(&(struct process){process->parent}, list.all, list.count,
                                         sizeof *process, by_pid);

        process->kin = OTHER; /* for now: the list is no snapshot, and could hold a cycle */
        if (process->parent == ancestor || (parent && descends(list, parent, ancestor)))
            process->kin = OURS;
    }
    return process->kin == OURS;
}

void signal_descendants(int signal)
{
    struct processes list = list_processes();
    pid_t self = getpid();

    for (size_t i = 0; i < list.count; i++)
        if (descends(list, &list.all[i], self))
            kill(list.all[i].pid, signal);
    free(list.all);
}

void stop_descendants(void)
{
    for (int sweep = 0, running = 1; running > 0 && sweep < MAX_SWEEPS;
         sweep++, sleep_ms(running > 0)) {
        struct processes list = list_processes();

        running = 0;
        for (size_t i = 0; i < list.count; i++)
            if (descends(list, &list.all[i], getpid()) && !strchr("TtZX", list.all[i].state))
                running += kill(list.all[i].pid, SIGSTOP) == 0;
        free(list.all);
    }
}

int64_t descendants_cput_ms(void)
{
    bool has_children = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
    struct processes list = has_children ? list_processes() : (struct processes){0};
    struct rusage reaped;
    int64_t ticks = 0;

    getrusage(RUSAGE_CHILDREN, &reaped);
    for (size_t i = 0; i < list.count; i++)
        if (descends(list, &list.all[i], getpid()))
            ticks += list.all[i].cpu_ticks;
    free(list.all);
    return 1000 * ticks / sysconf(_SC_CLK_TCK) +
           1000 * (reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) +
           (reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec) / 1000;
}

static bool has_variable(pid_t pid, const char *variable)
{
    struct text environment = {0};
    bool found = false;

    read_proc(pid, "environ", &environment);
    EACH_WORD (word, text_bytes(&environment))
        found |= same(word, variable);
    text_free(&environment);
    return found;
}

void kill_strays(const char *variable)
{
    for (int sweep = 0, killed = 1; killed > 0 && sweep < MAX_SWEEPS; sweep++, sleep_ms(SWEEP_MS)) {
        struct processes list = list_processes();

        killed = 0;
        for (size_t i = 0; i < list.count; i++)
            if (has_variable(list.all[i].pid, variable))
                killed += kill(list.all[i].pid, SIGKILL) == 0;
        free(list.all);
    }
}
