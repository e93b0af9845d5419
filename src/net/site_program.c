#include "net/site_program.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "net/timer.h"

enum {
    MAX_FAILURE_BYTES = 200
};

struct site_program {
    script_fn *done; /* NULL once it has been called */
    void *context;
    int pid;
    int output;
    struct timer timer;
    struct error failure; /* for when the timer fires */
};

static void tell(struct site_program *script, char *failure)
{
    script_fn *done = script->done;

    script->done = NULL;
    if (failure && strlen(failure) > MAX_FAILURE_BYTES)
        failure[MAX_FAILURE_BYTES] = '\0';
    if (done)
        done(script->context, failure ? make_printable(failure) : NULL);
}

static void release(struct site_program *script)
{
    timer_stop(&script->timer);
    if (script->output >= 0)
        close(script->output);
    free(script);
}

static void on_exit_of_script(void *context, int status)
{
    struct site_program *script = context;
    char output[2 * MAX_FAILURE_BYTES] = "";
    char *rest = pread(script->output, output, sizeof output - 1, 0) > 0 ? trim(output) : output;
    char *line = strsep(&rest, "\r\n");

    error_set(&script->failure, "it ended with status %d", status);
    tell(script, status == 0 ? NULL : *line ? line : script->failure.text);
    release(script);
}

/* It is not waited for: one that hangs on a dead file system cannot even be killed. */
static void on_timer(void *context)
{
    struct site_program *script = context;

    if (script->pid > 0)
        kill(-script->pid, SIGKILL);
    tell(script, script->failure.text);
    if (script->pid <= 0)
        release(script);
}

void run_script(struct loop *loop, const char **argv, struct bytes input, int64_t timeout_ms,
                script_fn *done, void *context)
{
    struct site_program *script = NEW(struct site_program);
    int fd = memfd_create("input", MFD_CLOEXEC);

    *script = (struct site_program){done, context, .output = memfd_create("output", MFD_CLOEXEC)};
    script->pid = script->output < 0 || !write_all(fd, input) || lseek(fd, 0, SEEK_SET) < 0
                      ? -1
                      : loop_spawn(loop, &(struct program){argv, fd, script->output},
                                   on_exit_of_script, script);
    if (script->pid < 0)
        error_set(&script->failure, "cannot run %s: %m", argv[0]);
    else
        error_set(&script->failure, "it did not finish within %" PRId64 " s", timeout_ms / 1000);
    close(fd);
    timer_init(&script->timer, loop, on_timer, script);
    timer_set(&script->timer, script->pid < 0 ? 0 : timeout_ms);
}
