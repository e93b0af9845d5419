/* load.c - submit jobs through libmuster's pipeline, and print the first and the last id. With more
 * than one user it needs root, and submits as the uids from 20,000 on. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/text.h"
#include "muster.h"

enum {
    FIRST_UID = 20000
};

/* In a thousand jobs. */
static const struct size {
    unsigned share, chunks, ncpus;
} sizes[] = {{550, 1, 1}, {200, 1, 4}, {140, 1, 16}, {80, 1, 32}, {28, 4, 32}, {2, 64, 32}};

static const char *const walltimes[] = {"1:00:00", "4:00:00", "12:00:00", "24:00:00"};

struct load {
    struct muster *muster;
    const char *kind;
    char *first, *last;
};

static void note_answer(void *context, enum muster_status status)
{
    struct load *load = context;

    if (status != MUSTER_OK)
        die(EXIT_FAILURE, "%s", muster_message(load->muster));
    replace_string(&load->last, muster_job_id(load->muster));
    if (!load->first)
        load->first = copy_string(load->last);
}

static const struct size *draw_size(void)
{
    const struct size *size = sizes;

    for (unsigned lot = arc4random_uniform(1000); lot >= size->share; size++)
        lot -= size->share;
    return size;
}

/* Each job has a name, paths and arguments of its own, as real ones do. */
static enum muster_status submit(const struct load *load, unsigned long number)
{
    static const char *const environment[] = {"PATH=/usr/bin:/bin", "LANG=C.UTF-8", NULL};
    bool is_mixed = same(load->kind, "mixed");
    const struct size *size = is_mixed ? draw_size() : sizes;
    char name[32], path[96], select[64];

    snprintf(name, sizeof name, "sample-%lu", number);
    snprintf(path, sizeof path, "/home/%u/projects/assembly/%s.out", geteuid(), name);
    snprintf(select, sizeof select, "%u:ncpus=%u:mem=%ugb", size->chunks, size->ncpus,
             size->ncpus * (is_mixed ? 2U << arc4random_uniform(2) : 1));

    const char *command[] = {is_mixed ? "sleep" : "true", name, NULL};
    const struct muster_setting settings[] = {
        {"Job_Name", name},
        {"Output_Path", same(load->kind, "brief") ? "/dev/null" : path},
        {"Join_Path", "oe"},
        {"Resource_List.select", select},
        {"Resource_List.walltime", walltimes[is_mixed ? arc4random_uniform(COUNT(walltimes)) : 0]},
        {"Hold_Types", same(load->kind, "held") ? "u" : "n"},
    };

    return muster_submit(load->muster,
                         &(struct muster_program){.command = command, .environment = environment},
                         settings, COUNT(settings));
}

static void submit_all(struct load *load, unsigned long from, unsigned long to)
{
    enum muster_status status = MUSTER_OK;

    load->muster = must(muster_open(NULL));
    muster_pipeline(load->muster, note_answer, load);
    for (unsigned long number = from; number < to && status == MUSTER_OK; number++)
        status = submit(load, number);
    if (status != MUSTER_OK || muster_drain(load->muster) != MUSTER_OK)
        die(EXIT_FAILURE, "%s", muster_message(load->muster));
    muster_close(load->muster);
}

static void become(unsigned long user)
{
    if (seteuid(0) < 0 || setegid(FIRST_UID + (gid_t)user / 10) < 0 ||
        seteuid(FIRST_UID + (uid_t)user) < 0)
        die(EXIT_FAILURE, "cannot change the user: %m");
}

int main(int argc, char **argv)
{
    if (argc != 4 || !list_has("held,mixed,brief", argv[1]))
        die(2, "usage: load held|mixed|brief JOBS USERS");

    struct load load = {.kind = argv[1]};
    unsigned long jobs = strtoul(argv[2], NULL, 10);
    unsigned long users = strtoul(argv[3], NULL, 10);

    for (unsigned long user = 0; user < users; user++) {
        if (jobs * user / users == jobs * (user + 1) / users)
            continue;
        if (users > 1)
            become(user);
        submit_all(&load, jobs * user / users, jobs * (user + 1) / users);
    }
    printf("%s %s\n", load.first, load.last);
    free(load.first);
    free(load.last);
    return 0;
}
