#include "node/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/units.h"

#define MOUNT "/sys/fs/cgroup"

enum {
    MAX_FILE_BYTES = 1 << 16,
    DESTROY_TRIES = 500,
    RETRY_MS = 10,
};

bool cgroup_write(const char *cgroup, const char *file, const char *text)
{
    int fd = open(path_in(cgroup, file).text, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && write_all(fd, (struct bytes){(const uint8_t *)text, strlen(text)});

    if (fd >= 0)
        close(fd);
    return ok;
}

int64_t cgroup_number(const char *cgroup, const char *file, const char *label)
{
    struct text content = {0};
    struct error unused;

    read_file(path_in(cgroup, file).text, MAX_FILE_BYTES, &content, &unused);

    int64_t number = number_after(text_string(&content), label);

    text_free(&content);
    return number;
}

/* An agent that is restarted by hand may find itself in the leaf already. */
static bool find_own(struct path *own, struct error *error)
{
    struct text lines = {0};
    bool ok = read_file("/proc/self/cgroup", MAX_FILE_BYTES, &lines, error) &&
              ((starts_with(lines.data, "0::/") && !same(trim(lines.data), "0::/")) ||
               fail(error, "the agent has no cgroup v2 of its own"));

    if (ok)
        *own = path_in(MOUNT, lines.data + strlen("0::/"));
    if (ok && same(basename(own->text), CGROUP_LEAF))
        *own = directory_of(own->text);
    text_free(&lines);
    return ok;
}

static bool turn_on_controllers(const char *cgroup, const char *occupant)
{
    struct path leaf = path_in(cgroup, CGROUP_LEAF);

    if ((mkdir(leaf.text, 0755) == 0 || errno == EEXIST) &&
        (!occupant || cgroup_write(leaf.text, "cgroup.procs", occupant)) &&
        cgroup_write(cgroup, "cgroup.subtree_control", "+cpuset +memory"))
        return true;

    int cause = errno;

    if (occupant)
        cgroup_write(cgroup, "cgroup.procs", occupant);
    rmdir(leaf.text);
    return errno = cause, false;
}

/* Release 0.1.0 had its jobs beneath the agent's own, and they run on there. */
static void keep_old_jobs_confined(void)
{
    struct path own;
    glob_t jobs = {0};

    if (find_own(&own, &(struct error){0}) &&
        glob(path_in(own.text, "job-*").text, 0, NULL, &jobs) == 0)
        turn_on_controllers(own.text, "0");
    globfree(&jobs);
}

char *cgroup_claim(const char *name, struct error *error)
{
    struct path cgroup = path_in(MOUNT, name ? name : "");
    int64_t holder = name ? cgroup_number(cgroup.text, "cgroup.procs", "") : getpid();

    if (name)
        keep_old_jobs_confined();
    else if (!find_own(&cgroup, error))
        return NULL;
    if ((!name || file_exists(cgroup.text)) &&
        turn_on_controllers(cgroup.text, holder ? show_integer(holder).text : NULL))
        return copy_string(cgroup.text);
    error_set(error, "cpuset and memory are not delegated to the agent alone in %s: %m",
              cgroup.text);
    return NULL;
}

void cgroup_destroy(const char *cgroup)
{
    cgroup_write(cgroup, "cgroup.kill", "1");
    for (int try = 0; rmdir(cgroup) < 0 && errno == EBUSY && try < DESTROY_TRIES; try++)
        sleep_ms(RETRY_MS);
}
