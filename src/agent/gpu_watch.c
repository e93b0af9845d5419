#include "agent/gpu_watch.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/gpu_finder.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "net/timer.h"

enum {
    DEFAULT_INTERVAL_S = 30,
    PATIENCE_MS = 60000, /* a driver that is not kept loaded takes seconds for each GPU */
    MAX_LIST_BYTES = 1 << 20,
};

struct gpu_watch {
    struct host *host;
    gpus_fn *changed;
    void *context;
    Gpus *known; /* NULL before the first look */
    int finder;  /* its pid, or -1 */
    int file;
    struct timer timer;
};

/* Takes them over. */
static void take(struct gpu_watch *watch, Gpus *gpus)
{
    Gpus *before = watch->known;

    if (before && wire_equal(before, gpus)) {
        wire_free(gpus);
        return;
    }
    if (before && before->n_all != gpus->n_all)
        log_line("this node now has %zu GPUs, and not %zu", gpus->n_all, before->n_all);
    for (size_t i = 0; i < gpus->n_all; i++)
        log_line("GPU %zu is %s, of the type \"%s\", beside the CPUs \"%s\"", i, gpus->all[i]->uuid,
                 gpus->all[i]->type, gpus->all[i]->processors);
    watch->known = gpus;
    watch->changed(watch->context, gpus);
    wire_free(before);
}

static void on_found(void *context, int exit_status)
{
    struct gpu_watch *watch = context;
    int64_t interval_s = watch->host->config.gpu_interval_s;
    struct text packed = {0};
    Gpus *gpus = !exit_status && lseek(watch->file, 0, SEEK_SET) == 0 &&
                         read_all(watch->file, MAX_LIST_BYTES, &packed, &(struct error){0})
                     ? WIRE_UNPACK(gpus, text_bytes(&packed))
                     : NULL;

    text_free(&packed);
    close(watch->file);
    watch->finder = -1;
    timer_set(&watch->timer, 1000 * (interval_s ? interval_s : DEFAULT_INTERVAL_S));
    take(watch, gpus ? gpus : WIRE_NEW(gpus));
}

/* While one finder hangs there is no other, and there are no GPUs. */
static void on_timer(void *context)
{
    struct gpu_watch *watch = context;

    if (watch->finder > 0) {
        log_line("the GPUs' library does not answer; see whether nvidia-smi or rocm-smi does");
        kill(watch->finder, SIGKILL);
        take(watch, WIRE_NEW(gpus));
        return;
    }
    watch->file = memfd_create("gpus", MFD_CLOEXEC);
    watch->finder = loop_spawn(
        watch->host->loop,
        &(struct program){(const char *[]){FINDER_NAME, NULL}, watch->file, -1, "/proc/self/exe"},
        on_found, watch);
    timer_set(&watch->timer, PATIENCE_MS);
    if (watch->finder < 0)
        close(watch->file);
    if (watch->finder < 0 && !watch->known)
        take(watch, WIRE_NEW(gpus));
}

void gpu_watch_start(struct host *host, gpus_fn *changed, void *context)
{
    struct gpu_watch *watch = NEW(struct gpu_watch);

    *watch = (struct gpu_watch){host, changed, context, .finder = -1};
    timer_init(&watch->timer, host->loop, on_timer, watch);
    timer_set(&watch->timer, 0);
}
