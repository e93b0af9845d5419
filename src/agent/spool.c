#include "agent/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/shepherd_pool.h"
#include "base/alloc.h"
#include "base/log.h"
#include "base/process.h"
#include "base/units.h"
#include "node/probe_arguments.h"

enum {
    MAX_LINE_BYTES = 256,
    PROBE_MS = 30000, /* beside the time of its prologue */
};

struct spool {
    struct host *host;
    const struct spool_handlers *handlers;
    void *context;
    struct path directory;
    const Launch *local;
    struct pool *pool;
    struct text boot;
    uint64_t term;
};

/* The agent's end of the pipe that only the shepherd reads. The pipe breaks when the shepherd is
 * done. Unlike waiting for a child, that works for a restarted agent too. */
struct shepherd_link {
    struct spool *spool;
    struct attempt *attempt;
    int fd;
    int shepherd; /* its socket, or -1 if an earlier agent has started it */
    struct watch *watch;
    bool second_shepherd;
};

static struct path path_of(const struct spool *spool, const struct attempt *attempt)
{
    return spool_record_path(spool->directory.text, attempt->job_id, attempt->number);
}

static void on_shepherd_gone(void *context);

static void hold(struct spool *spool, struct attempt *attempt, int fd, int shepherd)
{
    struct shepherd_link *shepherd_link = attempt->shepherd_link = NEW(struct shepherd_link);

    *shepherd_link =
        (struct shepherd_link){spool, attempt, fd, shepherd,
                               watch_new(spool->host->loop, fd, on_shepherd_gone, shepherd_link)};
    watch_for(shepherd_link->watch, WATCH_HANGUP);
}

static bool engage_shepherd(struct spool *spool, struct attempt *attempt, struct error *error)
{
    struct path path = path_of(spool, attempt);

    /* Open for writing too, so that the shepherd sees no end of file when an agent goes. */
    int input = open(path_with(path.text, ORDERS_FILE).text, O_RDWR | O_CLOEXEC);
    int fd = input < 0 ? -1 : open_orders(path.text);
    int shepherd = fd < 0 ? -1 : pool_assign(spool->pool, path.text, input);
    bool ok = shepherd >= 0;

    if (ok)
        hold(spool, attempt, fd, shepherd);
    else
        error_set(error, "node %s cannot start a shepherd: %m", spool->host->identity->name);
    if (!ok && fd >= 0)
        close(fd);
    if (input >= 0)
        close(input);
    return ok;
}

/* For an attempt with no shepherd. If the last one left no ending, a second clears up after it. */
static void conclude(struct spool *spool, struct attempt *attempt, bool may_clear_up,
                     const char *reason)
{
    SpoolRecord *spool_record = spool_record_read(path_of(spool, attempt).text);
    struct error error;

    if (spool_record->ending)
        attempt->ending = wire_copy(spool_record->ending);
    else if (may_clear_up && *spool_record->scratch && engage_shepherd(spool, attempt, &error))
        attempt->shepherd_link->second_shepherd = true;
    else
        attempt->ending = lost_ending(reason);
    /* A shepherd that left no trace could not write, or could not run at all. */
    attempt->suspicion = !spool_record->launch || *spool_record->scratch || spool_record->ending
                             ? spool_record->suspicion
                             : SUSPICION__NODE_FAILED;
    attempt->prologue_status = spool_record->prologue_status;
    attempt->owner = spool_record->launch ? spool_record->launch->job->uid : 0;
    wire_free(spool_record);
}

static void on_shepherd_gone(void *context)
{
    struct shepherd_link shepherd_link = *(struct shepherd_link *)context;

    watch_close(shepherd_link.watch);
    free(context);
    shepherd_link.attempt->shepherd_link = NULL;
    conclude(shepherd_link.spool, shepherd_link.attempt, !shepherd_link.second_shepherd,
             "its shepherd died");
    if (shepherd_link.shepherd >= 0 && shepherd_link.attempt->ending &&
        shepherd_link.attempt->ending->cause != ENDING__CAUSE__LOST &&
        shepherd_link.attempt->suspicion != SUSPICION__PROCESS_STUCK)
        pool_take_back(shepherd_link.spool->pool, shepherd_link.shepherd);
    else if (shepherd_link.shepherd >= 0)
        close(shepherd_link.shepherd);
    if (shepherd_link.attempt->ending)
        shepherd_link.spool->handlers->ended(shepherd_link.spool->context, shepherd_link.attempt);
}

bool spool_start(struct spool *spool, struct attempt *attempt, const Launch *launch,
                 struct error *error)
{
    struct path path = path_of(spool, attempt);
    Launch local = *launch;

    local.crew = attempt->crew;
    local.socket = spool->local->socket;
    local.prologue = spool->local->prologue;
    local.epilogue = spool->local->epilogue;
    local.script_timeout_s = spool->local->script_timeout_s;
    local.scratch_parent = spool->local->scratch_parent;
    local.unkillable_s = spool->local->unkillable_s;
    local.may_filter_devices = spool->local->may_filter_devices;
    local.cgroup = spool->local->cgroup;
    local.processors = spool->local->processors;
    local.n_processors = spool->local->n_processors;
    return spool_record_create(path.text, &local, attempt->terms, error) &&
           engage_shepherd(spool, attempt, error);
}

bool spool_review(struct spool *spool, struct attempt *attempt)
{
    struct error error;

    if (!write_terms(path_of(spool, attempt).text, attempt->terms, &error))
        return log_line("%s", error.text), false;
    send_order(attempt->shepherd_link->fd, ORDER_REVIEW);
    return true;
}

void spool_order(struct spool *spool, struct attempt *attempt)
{
    (void)spool;
    send_order(attempt->shepherd_link->fd, attempt->order);
}

StepBatch *spool_steps(struct spool *spool, struct attempt *attempt)
{
    return read_steps(path_of(spool, attempt).text, &attempt->steps_told);
}

void spool_forget(struct spool *spool, struct attempt *attempt)
{
    spool_record_remove(path_of(spool, attempt).text);
}

void spool_probe(struct spool *spool, int64_t prologue_status, script_fn *probed, void *context)
{
    struct path program = path_in(programs_directory().text, "muster-shepherd");
    struct shown timeout_s = show_integer(spool->local->script_timeout_s);
    struct shown status = show_integer(prologue_status);
    const char *argv[] = {program.text,
                          PROBE_OPTION,
                          spool->directory.text,
                          spool->local->cgroup,
                          spool->local->prologue,
                          timeout_s.text,
                          status.text,
                          spool->local->scratch_parent,
                          NULL};

    run_script(spool->host->loop, argv, (struct bytes){0},
               1000 * spool->local->script_timeout_s + PROBE_MS, probed, context);
}

static void recover(struct spool *spool, const char *name, bool rebooted)
{
    struct path path = path_in(spool->directory.text, name);
    uint64_t job_id;
    int64_t number;

    if (!spool_record_name_parse(name, &job_id, &number)) {
        if (rebooted && !list_has("boot,term", name))
            unlink(path.text); /* drafts that a crash has left, above all */
        return;
    }

    int fd = open_orders(path.text); /* first: once the pipe fails, the spool record is final */
    SpoolRecord *spool_record = spool_record_read(path.text);
    struct attempt *attempt = fd >= 0 || *spool_record->scratch
                                  ? spool->handlers->found(spool->context, job_id, number)
                                  : NULL;

    if (attempt && spool_record->terms)
        attempt->terms = wire_copy(spool_record->terms);
    if (attempt && spool_record->launch && spool_record->launch->crew)
        attempt->crew = wire_copy(spool_record->launch->crew);
    wire_free(spool_record);
    if (!attempt) {
        spool_record_remove(path.text); /* it never began, so the leader may send it again */
    } else if (fd >= 0) {
        hold(spool, attempt, fd, -1);
        send_order(fd, ORDER_REVIEW); /* the last agent may have died before it could */
    } else {
        conclude(spool, attempt, !rebooted,
                 rebooted ? "its node has restarted" : "its shepherd died");
    }
}

/* Sets *rebooted unless this spool has been in use since the kernel started. */
static bool identify_boot(struct spool *spool, bool *rebooted, struct error *error)
{
    struct path path = path_in(spool->directory.text, "boot");
    struct text kernel = {0};
    bool ok = read_file("/proc/sys/kernel/random/boot_id", MAX_LINE_BYTES, &kernel, error);

    *rebooted = !ok || !read_file(path.text, MAX_LINE_BYTES, &spool->boot, error) ||
                !starts_with(spool->boot.data, trim(kernel.data));
    if (ok && *rebooted) {
        text_clear(&spool->boot);
        text_printf(&spool->boot, "%s/%016" PRIx64, trim(kernel.data),
                    loop_random(spool->host->loop));
        ok = write_file(path.text, 0600, text_bytes(&spool->boot), error);
    }
    text_free(&kernel);
    return ok;
}

static uint64_t read_term(const struct spool *spool)
{
    struct text text = {0};
    struct error unused;

    read_file(path_in(spool->directory.text, "term").text, MAX_LINE_BYTES, &text, &unused);

    uint64_t term = strtoull(text_string(&text), NULL, 10);

    text_free(&text);
    return term;
}

struct spool *spool_open(struct host *host, const Launch *local,
                         const struct spool_handlers *handlers, void *context, struct error *error)
{
    struct spool *spool = NEW(struct spool);
    bool rebooted;
    DIR *listing = NULL;

    *spool = (struct spool){host, handlers, context, spool_directory(host), local};
    if (!make_directory(spool->directory.text, 0700, error) ||
        !identify_boot(spool, &rebooted, error) ||
        !((listing = opendir(spool->directory.text)) ||
          fail(error, "cannot read %s: %m", spool->directory.text))) {
        text_free(&spool->boot);
        free(spool);
        return NULL;
    }
    spool->term = read_term(spool);
    spool->pool = pool_new(host->loop);
    for (const struct dirent *entry; (entry = readdir(listing));)
        recover(spool, entry->d_name, rebooted);
    closedir(listing);
    return spool;
}

const char *spool_boot(const struct spool *spool)
{
    return text_string(&spool->boot);
}

uint64_t spool_term(const struct spool *spool)
{
    return spool->term;
}

bool spool_save_term(struct spool *spool, uint64_t term, struct error *error)
{
    struct text text = {0};

    text_printf(&text, "%" PRIu64 "\n", term);
    if (term != spool->term &&
        write_file(path_in(spool->directory.text, "term").text, 0600, text_bytes(&text), error))
        spool->term = term;
    text_free(&text);
    return term == spool->term;
}
