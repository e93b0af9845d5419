#include "node/descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/units.h"

enum {
    MAX_PROC_FILE_BYTES = 8 << 20,
    MAX_PROCESSES = 1 << 22, /* the kernel's; the walk is no snapshot, and could meet one twice */
    MAX_SWEEPS = 100,
    SWEEP_MS = 20,
};

struct pids {
    pid_t *all;
    size_t count;
};

/* Leaves the text empty if the process has gone. */
static const char *read_proc(pid_t pid, const char *name, struct text *content)
{
    struct error unused;
    char path[96];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    text_clear(content);
    read_file(path, MAX_PROC_FILE_BYTES, content, &unused);
    return text_string(content);
}

static struct pids list_folder(const char *path)
{
    struct pids pids = {0};
    DIR *folder = opendir(path);

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strtol(entry->d_name, NULL, 10) > 0)
            APPEND(pids.all, pids.count, (pid_t)strtol(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
    return pids;
}

static struct pids list_threads(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return list_folder(path);
}

static void add_children(struct pids *family, pid_t parent)
{
    struct pids threads = list_threads(parent);
    struct text children = {0};
    char name[48];

    for (size_t i = 0; i < threads.count; i++) {
        snprintf(name, sizeof name, "task/%d/children", threads.all[i]);

        char *rest = (char *)read_proc(parent, name, &children);

        for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
            APPEND(family->all, family->count, child);
    }
    text_free(&children);
    free(threads.all);
}

bool has_descendants(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

/* Parents come before their children. */
static struct pids with_descendants(struct pids family)
{
    for (size_t i = 0; i < family.count && family.count < MAX_PROCESSES; i++)
        add_children(&family, family.all[i]);
    return family;
}

static struct pids list_descendants(void)
{
    struct pids children = {0};

    if (has_descendants())
        add_children(&children, getpid());
    return with_descendants(children);
}

pid_t first_descendant(void)
{
    struct pids family = list_descendants();
    pid_t first = family.count ? family.all[0] : 0;

    free(family.all);
    return first;
}

/* "PID (NAME) STATE ...", where the name may hold anything. Returns it from STATE on, or "". */
static char *read_stat(pid_t pid, struct text *stat)
{
    char *end_of_name = strrchr(read_proc(pid, "stat", stat), ')');

    return end_of_name && end_of_name[1] ? end_of_name + 2 : "";
}

void signal_descendants(int signal)
{
    struct pids family = list_descendants();

    for (size_t i = 0; i < family.count; i++)
        sigqueue(family.all[i], signal, (union sigval){TO_ALL_DESCENDANTS});
    free(family.all);
}

void stop_descendants(void)
{
    struct text stat = {0};

    for (int sweep = 0, running = 1; running > 0 && sweep < MAX_SWEEPS;
         sweep++, sleep_ms(running > 0)) {
        struct pids family = list_descendants();

        running = 0;
        for (size_t i = 0; i < family.count; i++) {
            char state = *read_stat(family.all[i], &stat);

            /* A zombie may have threads that live. */
            if (!strchr("TtX", state))
                running += kill(family.all[i], SIGSTOP) == 0 && state != 'Z';
        }
        free(family.all);
    }
    text_free(&stat);
}

/* One that is busy in the kernel has its SIGSTOP still pending. SIGCONT would have removed that. */
static bool is_awake(pid_t pid, pid_t thread, struct text *status)
{
    char name[48];

    snprintf(name, sizeof name, "task/%d/status", thread);

    const char *lines = read_proc(pid, name, status);
    const char *pending = strstr(lines, "\nShdPnd:");

    return (strstr(lines, "\nState:\tR") || strstr(lines, "\nState:\tS")) && pending &&
           !(strtoull(pending + strlen("\nShdPnd:"), NULL, 16) &
             (1U << (SIGSTOP - 1) | 1U << (SIGKILL - 1)));
}

bool any_descendant_is_awake(void)
{
    struct pids family = list_descendants();
    struct text status = {0};
    bool found = false;

    for (size_t i = 0; i < family.count && !found; i++) {
        struct pids threads = list_threads(family.all[i]);

        for (size_t j = 0; j < threads.count && !found; j++)
            found = is_awake(family.all[i], threads.all[j], &status);
        free(threads.all);
    }
    text_free(&status);
    free(family.all);
    return found;
}

void pin_descendants(const cpu_set_t *cpus, bool strays_only)
{
    struct pids family = list_descendants();

    for (size_t i = 0; i < family.count; i++) {
        struct pids threads = list_threads(family.all[i]);

        for (size_t j = 0; j < threads.count; j++) {
            cpu_set_t own, both;

            sched_getaffinity(threads.all[j], sizeof own, &own);
            CPU_OR(&both, &own, cpus);
            if (!strays_only || !CPU_EQUAL(&both, cpus))
                sched_setaffinity(threads.all[j], sizeof *cpus, cpus);
        }
        free(threads.all);
    }
    free(family.all);
}

int64_t descendants_cput_ms(void)
{
    enum {
        STATE = 3,
        FIRST_TIME = 14,
        LAST_TIME = 17
    }; /* fields, as proc(5) counts them */
    struct pids family = list_descendants();
    struct text stat = {0};
    struct rusage reaped;
    int64_t ticks = 0;

    getrusage(RUSAGE_CHILDREN, &reaped);
    for (size_t i = 0; i < family.count; i++) {
        char *rest = read_stat(family.all[i], &stat);

        rest += *rest != '\0';
        for (int field = STATE + 1; field <= LAST_TIME; field++) {
            int64_t value = strtoll(rest, &rest, 10);

            ticks += field >= FIRST_TIME ? value : 0;
        }
    }
    text_free(&stat);
    free(family.all);
    return 1000 * ticks / sysconf(_SC_CLK_TCK) +
           1000 * (reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) +
           (reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec) / 1000;
}

/* Frees the list. */
static int64_t mem_bytes_of(struct pids family, bool exactly)
{
    struct text content = {0};
    int64_t kib = 0;

    for (size_t i = 0; i < family.count; i++) {
        const char *lines = read_proc(family.all[i], exactly ? "smaps_rollup" : "status", &content);

        kib += number_after(lines, exactly ? "\nPss_Anon:" : "\nRssAnon:") +
               number_after(lines, exactly ? "\nPss_Shmem:" : "\nRssShmem:");
    }
    text_free(&content);
    free(family.all);
    return kib * KIB;
}

int64_t descendants_mem_bytes(bool exactly)
{
    return mem_bytes_of(list_descendants(), exactly);
}

int64_t family_mem_bytes(pid_t pid)
{
    struct pids founder = {0};

    APPEND(founder.all, founder.count, pid);
    return mem_bytes_of(with_descendants(founder), false);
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
        struct pids everyone = list_folder("/proc");

        killed = 0;
        for (size_t i = 0; i < everyone.count; i++)
            if (has_variable(everyone.all[i], variable))
                killed += kill(everyone.all[i], SIGKILL) == 0;
        free(everyone.all);
    }
}
