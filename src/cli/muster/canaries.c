#include "cli/muster/canaries.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/user.h"
#include "cli/muster/command.h"

enum {
    MAX_CANARIES = 20000,
    PAUSE_MS = 20,
    A_FEW = 5,
};

struct canary {
    char id[96];
    int copies; /* jobs with its name */
    bool found, ran_twice, unfinished;
};

/* Shared with the process that submits. */
struct canaries {
    struct canary_settings settings;
    char prefix[32]; /* of their names, which end with their number */
    pid_t pid;
    atomic_bool stop, over;
    atomic_int count;
    struct audit audit;
    struct canary all[MAX_CANARIES];
};

static bool submit_one(struct canaries *canaries, struct muster *muster)
{
    const struct canary_settings *canary = &canaries->settings;
    char name[48];
    const struct muster_setting settings[] = {
        {"Job_Name", name},       {"Resource_List.select", "1:ncpus=1:mem=1mb"},
        {"Priority", "-1024"},    {"Resource_List.walltime", "60"},
        {"queue", canary->queue}, {"Hold_Types", canary->held ? "u" : "n"},
    };
    int64_t start_ms = monotonic_ms();

    snprintf(name, sizeof name, "%s%d", canaries->prefix, canaries->count);
    if (muster_submit(muster, &(struct muster_program){.command = (const char *[]){"true", NULL}},
                      settings, COUNT(settings)))
        return fail(&canaries->audit.failure, "a canary was not accepted: %s",
                    muster_message(muster));

    int64_t wait_ms = monotonic_ms() - start_ms;

    canaries->audit.longest_wait_ms = MAX(canaries->audit.longest_wait_ms, wait_ms);
    snprintf(canaries->all[canaries->count].id, sizeof canaries->all->id, "%s",
             muster_job_id(muster));
    canaries->count++;
    return true;
}

static void stream(struct canaries *canaries, pid_t parent)
{
    struct muster *muster = connect_to(canaries->settings.directory);

    muster_set_request_id(muster, NULL);
    muster_on_wait(muster, NULL, NULL);
    if (setuid(canaries->settings.uid) < 0)
        error_set(&canaries->audit.failure, "cannot become the canaries' user: %m");
    else
        while (getppid() == parent && !canaries->stop && canaries->count < MAX_CANARIES &&
               submit_one(canaries, muster))
            sleep_ms(PAUSE_MS);
    canaries->over = true;
    _exit(0);
}

struct canaries *canaries_start(const struct canary_settings *settings)
{
    struct canaries *canaries =
        mmap(NULL, sizeof *canaries, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t parent = getpid();

    if (canaries == MAP_FAILED)
        die(EXIT_FAILURE, "cannot start the canaries: %m");
    canaries->settings = *settings;
    snprintf(canaries->prefix, sizeof canaries->prefix, "drill-%08x-", arc4random());

    pid_t pid = fork();

    if (pid < 0)
        die(EXIT_FAILURE, "cannot start the canaries: %m");
    if (pid == 0)
        stream(canaries, parent);
    canaries->pid = pid;
    return canaries;
}

bool canaries_await(struct canaries *canaries)
{
    for (int goal = canaries->count + A_FEW; canaries->count < goal; sleep_ms(PAUSE_MS))
        if (canaries->over || waitpid(canaries->pid, NULL, WNOHANG) != 0)
            return false;
    return true;
}

static void note_job(void *context, const struct muster_object *job)
{
    struct canaries *canaries = context;
    const char *name = muster_get(job, "Job_Name")->text;
    long number = starts_with(name, canaries->prefix)
                      ? strtol(name + strlen(canaries->prefix), NULL, 10)
                      : -1;

    if (number < 0 || number >= canaries->count)
        return;

    struct canary *canary = &canaries->all[number];

    canary->copies++;
    canary->found |= same(job->name, canary->id);
    canary->ran_twice |= muster_get(job, "run_count")->number > 1;
    canary->unfinished |= !same(muster_get(job, "job_state")->text, "F");
}

struct audit canaries_finish(struct canaries *canaries, struct muster *muster)
{
    struct user_name owner = user_name(canaries->settings.uid);
    struct muster_filter filter = {(const char *[]){owner.text, NULL}, .history = true};

    canaries->stop = true;
    waitpid(canaries->pid, NULL, 0);

    struct audit audit = canaries->audit;
    bool listed = muster_list(muster, MUSTER_JOB, NULL, &filter, note_job, canaries) == MUSTER_OK ||
                  fail(&audit.failure, "cannot list the canaries: %s", muster_message(muster));

    audit.submitted = canaries->count;
    for (const struct canary *canary = canaries->all;
         listed && canary < canaries->all + canaries->count; canary++) {
        audit.lost += !canary->found;
        audit.duplicated += canary->copies > 1 || canary->ran_twice;
        if (canary->unfinished)
            muster_delete_job(muster, canary->id, 0);
    }
    munmap(canaries, sizeof *canaries);
    return audit;
}
