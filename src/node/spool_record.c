#include "node/spool_record.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/socket.h"

enum {
    SIZE_BYTES = sizeof(uint64_t),
    KILL_WAIT_MS = 10000,
    STEP_BATCH_BYTES = 32 << 10,
};

struct path spool_directory(const struct host *host)
{
    char name[32];

    snprintf(name, sizeof name, "spool-%016" PRIx64, host->identity->authority);
    return path_in(host->config.directory, name);
}

struct path spool_record_path(const char *spool, uint64_t job_id, int64_t attempt)
{
    char name[48];

    snprintf(name, sizeof name, "%" PRIu64 ".%" PRId64, job_id, attempt);
    return path_in(spool, name);
}

bool spool_record_name_parse(const char *name, uint64_t *job_id, int64_t *attempt)
{
    char *rest;

    *job_id = strtoull(name, &rest, 10);
    *attempt = *job_id && *rest == '.' ? strtoll(rest + 1, &rest, 10) : 0;
    return *attempt > 0 && !*rest;
}

/* A file is a series of entries, each a message after its size. So a write that a full disk or a
 * loss of power has cut short is not taken for a message with fewer fields. */
static struct text entry_of(const void *message)
{
    struct text entry = {0};

    text_reserve(&entry, SIZE_BYTES);
    text_grow(&entry, SIZE_BYTES);
    wire_pack(message, &entry);
    put_u64((uint8_t *)entry.data, entry.size - SIZE_BYTES);
    return entry;
}

/* From `end` on. Returns where the whole entries end, or those that pass `enough`. Adds their
 * messages to `messages`, unless that is NULL. */
static off_t walk_entries(int fd, off_t end, off_t enough, struct text *messages)
{
    uint8_t prefix[SIZE_BYTES];
    struct stat file = {0};

    fstat(fd, &file);
    while (end < MIN(file.st_size, enough) && pread(fd, prefix, SIZE_BYTES, end) == SIZE_BYTES) {
        size_t size = get_u64(prefix);

        if (size > (size_t)(file.st_size - end - SIZE_BYTES) ||
            (messages &&
             pread(fd, text_reserve(messages, size), size, end + SIZE_BYTES) != (ssize_t)size))
            break;
        if (messages)
            text_grow(messages, size);
        end += SIZE_BYTES + (off_t)size;
    }
    return end;
}

/* The entries as one owned message, or NULL if there is none. */
static void *read_entries(const char *path, const ProtobufCMessageDescriptor *type)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct text messages = {0};

    if (fd < 0)
        return NULL;

    void *message =
        walk_entries(fd, 0, INT64_MAX, &messages) ? wire_unpack(type, text_bytes(&messages)) : NULL;

    text_free(&messages);
    close(fd);
    return message;
}

static bool add_entry(const char *path, int flags, const SpoolRecord *fields, struct error *error)
{
    int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0600);
    off_t end = fd < 0 ? 0 : walk_entries(fd, 0, INT64_MAX, NULL);
    struct text entry = entry_of(fields);
    bool ok = fd >= 0 && (lseek(fd, 0, SEEK_END) == end || ftruncate(fd, end) == 0) &&
              write_all(fd, text_bytes(&entry));

    close_keeping_errno(fd);
    text_free(&entry);
    return ok || fail(error, "cannot write %s: %m", path);
}

static bool replace_entry(struct path path, const void *message, struct error *error)
{
    struct text entry = entry_of(message);
    bool ok = write_file(path.text, 0600, text_bytes(&entry), error);

    text_free(&entry);
    return ok;
}

bool spool_record_create(const char *path, const Launch *launch, const Terms *terms,
                         struct error *error)
{
    SpoolRecord fields = SPOOL_RECORD__INIT;

    fields.launch = (Launch *)launch;
    fields.terms = (Terms *)terms;
    return add_entry(path, O_CREAT | O_EXCL, &fields, error) &&
           (mkfifo(path_with(path, ORDERS_FILE).text, 0600) == 0 ||
            fail(error, "cannot make a pipe beside %s: %m", path));
}

bool spool_record_add(const char *path, const SpoolRecord *fields, struct error *error)
{
    return add_entry(path, 0, fields, error);
}

SpoolRecord *spool_record_read(const char *path)
{
    SpoolRecord *spool_record = read_entries(path, &spool_record__descriptor);
    Terms *latest = spool_record && !spool_record->ending ? read_terms(path) : NULL;

    if (latest) {
        wire_free(spool_record->terms);
        spool_record->terms = latest;
    }
    return spool_record ? spool_record : WIRE_NEW(spool_record);
}

/* The record goes last, since the other files are found by it. */
void spool_record_remove(const char *path)
{
    static const char *const suffixes[] = {ORDERS_FILE, CALLS_FILE,  TERMS_FILE, USE_FILE,
                                           STEPS_FILE,  GUESTS_FILE, ""};

    ARRAY_EACH (suffix, suffixes)
        unlink(path_with(path, *suffix).text);
}

bool write_terms(const char *path, const Terms *terms, struct error *error)
{
    return replace_entry(path_with(path, TERMS_FILE), terms, error);
}

Terms *read_terms(const char *path)
{
    return read_entries(path_with(path, TERMS_FILE).text, &terms__descriptor);
}

bool write_use(const char *path, const Use *use, struct error *error)
{
    return replace_entry(path_with(path, USE_FILE), use, error);
}

bool add_steps(const char *path, const StepBatch *steps)
{
    int fd = open(path_with(path, STEPS_FILE).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    off_t end = lseek(fd, 0, SEEK_END);
    struct text entry = entry_of(steps);
    bool ok = write_all(fd, text_bytes(&entry));

    if (!ok && fd >= 0 && ftruncate(fd, end) < 0)
        unlink(path_with(path, STEPS_FILE).text);
    close_keeping_errno(fd);
    text_free(&entry);
    return ok;
}

StepBatch *read_steps(const char *path, int64_t *offset)
{
    int fd = open(path_with(path, STEPS_FILE).text, O_RDONLY | O_CLOEXEC);
    struct text messages = {0};

    if (fd < 0)
        return NULL;
    *offset = walk_entries(fd, *offset, *offset + STEP_BATCH_BYTES, &messages);

    StepBatch *steps = messages.size ? WIRE_UNPACK(step_batch, text_bytes(&messages)) : NULL;

    text_free(&messages);
    close(fd);
    return steps;
}

bool next_record(DIR *listing, const char *spool, struct path *path)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        *path = path_in(spool, entry->d_name);
        if (spool_record_name_parse(entry->d_name, &(uint64_t){0}, &(int64_t){0}))
            return true;
    }
    return false;
}

Uses *read_uses(void *host)
{
    struct path spool = spool_directory(host);
    DIR *listing = opendir(spool.text);
    Uses *uses = WIRE_NEW(uses);

    for (struct path path; next_record(listing, spool.text, &path);) {
        Use *use = read_entries(path_with(path.text, USE_FILE).text, &use__descriptor);

        if (use)
            APPEND(uses->all, uses->n_all, use);
    }
    if (listing)
        closedir(listing);
    return uses;
}

int open_orders(const char *path)
{
    return open(path_with(path, ORDERS_FILE).text, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

void send_order(int fd, enum order order)
{
    uint8_t letter = (uint8_t)order;

    write_all(fd, (struct bytes){&letter, 1}); /* it fails only if the shepherd has gone anyway */
}

bool kill_all_attempts(const struct host *host, struct error *error)
{
    struct path spool = spool_directory(host);
    DIR *listing = opendir(spool.text);
    bool ok = true;

    for (struct path path; next_record(listing, spool.text, &path);) {
        struct pollfd gone = {open_orders(path.text)};

        if (gone.fd < 0)
            continue;
        send_order(gone.fd, ORDER_KILL);
        if (poll(&gone, 1, KILL_WAIT_MS) == 0)
            ok = fail(error, "the processes of attempt %s do not die", basename(path.text));
        close(gone.fd);
    }
    if (listing)
        closedir(listing);
    return ok;
}
