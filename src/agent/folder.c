#include "agent/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    SIZE_BYTES = sizeof(uint64_t),
    KILL_WAIT_MS = 10000,
};

struct path spool_directory(const struct host *host)
{
    char name[32];

    snprintf(name, sizeof name, "spool-%016" PRIx64, host->identity->authority);
    return path_in(host->config.directory, name);
}

struct path attempt_folder(const char *spool, uint64_t job_id, int64_t attempt)
{
    char name[48];

    snprintf(name, sizeof name, "%" PRIu64 ".%" PRId64, job_id, attempt);
    return path_in(spool, name);
}

/* The file begins with its own size, so that one which a loss of power has emptied is not taken for
 * a message with no fields. */
static bool write_message(struct path path, const void *message, struct error *error)
{
    struct text content = {0};

    text_reserve(&content, SIZE_BYTES);
    text_grow(&content, SIZE_BYTES);
    wire_pack(message, &content);
    put_u64((uint8_t *)content.data, content.size);

    bool ok = write_file(path.text, 0600, text_bytes(&content), error);

    text_free(&content);
    return ok;
}

static void *read_message(struct path path, const ProtobufCMessageDescriptor *type)
{
    struct text content = {0};
    struct error unused;
    void *message = NULL;

    if (read_file(path.text, MAX_FRAME_BYTES, &content, &unused) && content.size >= SIZE_BYTES &&
        get_u64(text_bytes(&content).data) == content.size) {
        text_drop_front(&content, SIZE_BYTES);
        message = wire_unpack(type, text_bytes(&content));
    }
    text_free(&content);
    return message;
}

bool write_launch(const char *folder, const Launch *launch, struct error *error)
{
    return write_message(path_in(folder, LAUNCH_FILE), launch, error);
}

Launch *read_launch(const char *folder)
{
    return read_message(path_in(folder, LAUNCH_FILE), &launch__descriptor);
}

bool write_terms(const char *folder, const Terms *terms, struct error *error)
{
    return write_message(path_in(folder, TERMS_FILE), terms, error);
}

Terms *read_terms(const char *folder)
{
    return read_message(path_in(folder, TERMS_FILE), &terms__descriptor);
}

bool write_use(const char *folder, const Use *use, struct error *error)
{
    return write_message(path_in(folder, USE_FILE), use, error);
}

static Use *read_use(const char *folder)
{
    return read_message(path_in(folder, USE_FILE), &use__descriptor);
}

Uses *read_uses(void *host)
{
    struct path spool = spool_directory(host);
    DIR *listing = opendir(spool.text);
    Uses *uses = WIRE_NEW(uses);

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        Use *use = read_use(path_in(spool.text, entry->d_name).text);

        if (use)
            APPEND(uses->all, uses->n_all, use);
    }
    if (listing)
        closedir(listing);
    return uses;
}

bool write_ending(const char *folder, const Ending *ending, struct error *error)
{
    return write_message(path_in(folder, ENDING_FILE), ending, error);
}

Ending *read_ending(const char *folder)
{
    return read_message(path_in(folder, ENDING_FILE), &ending__descriptor);
}

int open_orders(const char *folder)
{
    return open(path_in(folder, ORDERS_FILE).text, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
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

    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct pollfd gone = {open_orders(path_in(spool.text, entry->d_name).text)};

        if (gone.fd < 0)
            continue;
        send_order(gone.fd, ORDER_KILL);
        if (poll(&gone, 1, KILL_WAIT_MS) == 0)
            ok = fail(error, "the processes of attempt %s do not die", entry->d_name);
        close(gone.fd);
    }
    if (listing)
        closedir(listing);
    return ok;
}
