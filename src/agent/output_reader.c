#include "agent/output_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/owner.h"
#include "node/task_call.h"

enum {
    PART_BYTES = 1 << 20,
    LIFETIME_S = 20, /* a file system may hang */
};

static bool read_part(const TaskCall *call, ProtobufCBinaryData *part, struct error *error)
{
    const char *path = call->owner->output_path;
    struct login login;
    struct stat status;

    if (!become_owner(call->owner, &login, error))
        return false;

    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        return fail(error, "cannot read %s: %m", path);
    errno = 0;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return fail(error, "the job writes to %s, which keeps nothing", path);

    ssize_t count = pread(fd, part->data, PART_BYTES, (off_t)call->offsets[call->n_offsets - 1]);

    part->len = count > 0 ? (size_t)count : 0;
    return count >= 0 || fail(error, "cannot read %s: %m", path);
}

int reader_main(void)
{
    static uint8_t buffer[PART_BYTES];
    ProtobufCBinaryData part = {0, buffer};
    TaskAnswer answer = TASK_ANSWER__INIT;
    struct error error = {""};

    alarm(LIFETIME_S);

    TaskCall *call = receive_call(STDIN_FILENO);

    if (!call || !call->owner || call->n_offsets == 0 || !read_part(call, &part, &error))
        answer.status = errno == ENOENT ? STATUS__NO_FILE : STATUS__BAD_VALUE;
    answer.text = error.text;
    answer.output = &part;
    answer.n_output = 1;
    send_answer(STDIN_FILENO, &answer);
    _exit(0);
}
