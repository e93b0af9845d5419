#include "agent/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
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

static struct processes list_processes(void)
{
    struct processes list = {0};
    struct text stat = {0};
    DIR *proc = opendir("/proc");

    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

        /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
        const char *end_of_name =
            pid && read_proc(pid, "stat", &stat) ? strrchr(stat.data, ')') : NULL;

        if (end_of_name && strlen(end_of_name) > 4)
            APPEND(list.all, list.count,
                   ((struct process){pid, (pid_t)strtol(end_of_name + 4, NULL, 10)}));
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
