#include "shepherd/shepherd.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/socket.h"
#include "node/descendants.h"
#include "node/node_share.h"
#include "node/owner.h"
#include "node/spool_record.h"
#include "shepherd/job.h"
#include "shepherd/output_files.h"
#include "shepherd/prologue.h"
#include "shepherd/scratch.h"
#include "shepherd/stuck.h"
#include "shepherd/supervise.h"
#include "shepherd/task.h"
#include "step/handover.h"

enum {
    RETRY_MS = 1000,
    CLEARING_MS = 5000, /* that the ending waits for the notice in the job's output */
};

static int catch_signals(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, RELAYED_SIGNAL); /* for a launcher that has only just been forked */
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

/* SIGTERM ends a shepherd that is idle, and not its next attempt. */
static void release_signals(int fd)
{
    sigset_t set;

    close(fd);
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

/* What the job's first process writes to its shepherd if it cannot become the job. */
struct complaint {
    Suspicion suspicion;
    struct error error;
};

static bool has_script(const struct shepherd *shepherd)
{
    return shepherd->context.is_first && !shepherd->launch->job->interactive;
}

static void hear_complaint(struct shepherd *shepherd, int fd)
{
    struct complaint complaint;

    if (read(fd, &complaint, sizeof complaint) != sizeof complaint)
        return;
    if (may_have_worked(shepherd))
        wire_set(&shepherd->ending->reason, complaint.error.text);
    else
        blame_node(shepherd, complaint.suspicion, complaint.error.text);
}

static void run(struct shepherd *shepherd)
{
    struct complaint complaint = {0};
    int complaints[2];

    shepherd->started_ms = monotonic_ms();
    take_spare_scratch(&shepherd->context);
    if (shepherd->signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        pipe2(complaints, O_CLOEXEC | O_NONBLOCK) < 0 ||
        (has_script(shepherd) && (shepherd->job = fork()) < 0)) {
        error_set(&complaint.error, "its node could not start a process: %m");
        blame_node(shepherd, SUSPICION__NODE_FAILED, complaint.error.text);
        return;
    }
    if (has_script(shepherd) && shepherd->job == 0) {
        complaint.suspicion = become_job(&shepherd->context, &complaint.error);
        write_all(complaints[1], (struct bytes){(const uint8_t *)&complaint, sizeof complaint});
        _exit(EXIT_FAILURE);
    }
    shepherd->confinement.use.pid = shepherd->job;
    supervise(shepherd);
    hear_complaint(shepherd, complaints[0]);
    close(complaints[0]);
    close(complaints[1]);
}

/* The epilogue runs after every prologue that has let the job in. */
static Ending *see_through(struct shepherd *shepherd)
{
    int output = shepherd->context.prologue_output;
    Ending *refusal = run_prologue(shepherd->launch, output, &shepherd->verdict->prologue_status);
    struct error error;

    if (refusal) {
        shepherd->verdict->suspicion = SUSPICION__PROLOGUE_REFUSED;
        return refusal;
    }

    /* Where no script runs, nothing else would find this out before a task does. */
    Suspicion suspicion = has_script(shepherd)
                              ? SUSPICION__UNSUSPECTED
                              : find_owner(shepherd->launch->job, &(struct owner){0}, &error);

    shepherd->ending = WIRE_NEW(ending);
    if (suspicion == SUSPICION__NODE_FAILED ||
        !confinement_open(&shepherd->confinement, shepherd->terms, &error) ||
        !(shepherd->tasks = tasks_open(shepherd->spool_record, &shepherd->context, &error))) {
        blame_node(shepherd, SUSPICION__NODE_FAILED, error.text);
    } else {
        run(shepherd);
        tasks_close(shepherd->tasks);
    }
    if (ftruncate(output, 0) == 0 && lseek(output, 0, SEEK_SET) == 0)
        run_epilogue(shepherd->launch, shepherd->ending, shepherd->confinement.use.pid, output);
    return shepherd->ending;
}

/* In a child, because only the user may touch the user's files. */
static void leave_end_notice(const struct job_context *context, const Ending *ending)
{
    pid_t child = has_end_notice(context, ending) ? fork() : -1;
    if (child == 0) {
        dup2(STDERR_FILENO, STDIN_FILENO); /* by which the agent tells that we are done */
        write_end_notice(context, ending);
        _exit(0);
    }
    if (child < 0)
        return;

    /* The file system may hang, or the user may stop it. */
    struct pollfd end = {pidfd_open(child, 0), POLLIN};

    if (poll(&end, 1, CLEARING_MS) == 0)
        kill(child, SIGKILL);
    waitpid(child, NULL, WNOHANG);
    close(end.fd);
}

/* The same on all of the job's nodes, since scripts and MPI pass it from one to another. Other
 * users cannot guess it, and so take it first: the spool's name comes from the cluster's authority.
 */
static char *name_scratch(const char *path, const Launch *launch)
{
    char *secret = format_string("%s %s %" PRId64, basename(directory_of(path).text),
                                 basename(path), launch->job->submitted_ms);
    uint64_t hash = XXH3_64bits(secret, strlen(secret));

    free(secret);
    return format_string("%s/muster.%lu.%016" PRIx64,
                         *launch->scratch_parent ? launch->scratch_parent : "/tmp",
                         strtoul(launch->job_name, NULL, 10), hash);
}

/* If another shepherd has begun it, there is only clearing up to do. */
static Ending *take_on(struct shepherd *shepherd, bool was_begun)
{
    SpoolRecord begun = SPOOL_RECORD__INIT;
    struct error error;

    if (was_begun) {
        kill_strays(job_marker(shepherd->context.scratch).text);
        return lost_ending("its shepherd died");
    }
    begun.scratch = lend(shepherd->context.scratch);
    /* With no room for this there is none for an ending either, so the agent is told by silence. */
    if (!spool_record_add(shepherd->spool_record, &begun, &error))
        die(EXIT_FAILURE, "%s", error.text);
    return see_through(shepherd);
}

bool shepherd_mind(const char *path)
{
    SpoolRecord *spool_record = spool_record_read(path);
    const Launch *launch = spool_record->launch;
    SpoolRecord ended = SPOOL_RECORD__INIT;
    struct error error;

    if (!launch || !spool_record->terms)
        die(EXIT_FAILURE, "%s holds no launch", path);

    char *scratch =
        *spool_record->scratch ? copy_string(spool_record->scratch) : name_scratch(path, launch);
    struct shepherd shepherd = {path,
                                launch,
                                wire_copy(spool_record->terms),
                                confinement_of(launch),
                                .verdict = &ended,
                                .signals = catch_signals(),
                                .kill_ms = NO_TIME,
                                .scratch_lock = -1};

    shepherd.context = (struct job_context){launch,
                                            shepherd.terms,
                                            scratch,
                                            &shepherd.confinement,
                                            memfd_create("output", MFD_CLOEXEC),
                                            node_share_of(launch).node_number == 0};
    ended.ending = take_on(&shepherd, *spool_record->scratch);
    if (ended.suspicion == SUSPICION__PROCESS_STUCK)
        note_stuck_process(path, launch);
    if (file_exists(path_with(path, GUESTS_FILE).text))
        kill_strays(job_marker(scratch).text);
    confinement_close(&shepherd.confinement);
    close_keeping_errno(shepherd.scratch_lock);
    remove_scratch(&shepherd.context);
    leave_end_notice(&shepherd.context, ended.ending);

    /* A full disk must not cost a job its exit status. */
    while (!spool_record_add(path, &ended, &error) && file_exists(path))
        sleep_ms(RETRY_MS);
    if (ended.suspicion == SUSPICION__PROCESS_STUCK)
        outlast_stuck_processes(&shepherd.confinement);
    wire_free(ended.ending);
    wire_free(shepherd.terms);
    wire_free(spool_record);
    free(scratch);
    close(shepherd.context.prologue_output);
    release_signals(shepherd.signals);
    return !has_descendants();
}
