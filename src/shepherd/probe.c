#include "shepherd/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/socket.h"
#include "node/cgroup.h"
#include "node/owner.h"
#include "node/spool_record.h"
#include "shepherd/prologue.h"
#include "shepherd/scratch.h"
#include "shepherd/stuck.h"

enum {
    SAMPLE_BYTES = 256 << 10 /* more than most jobs' script and environment */
};

static bool probe_spool(const char *spool, struct error *error)
{
    static uint8_t sample[SAMPLE_BYTES];
    struct path path = path_in(spool, "probe");
    Launch launch = LAUNCH__INIT;

    launch.script = (ProtobufCBinaryData){sizeof sample, sample};
    spool_record_remove(path.text);

    bool ok = spool_record_create(path.text, &launch, NULL, error) &&
              (unix_listen(path_with(path.text, CALLS_FILE).text) >= 0 ||
               fail(error, "cannot make a socket in %s: %m", spool));

    spool_record_remove(path.text);
    return ok;
}

/* Root could write where users no longer can. */
static bool probe_scratch(const char *parent, struct error *error)
{
    struct path path = path_in(parent, "muster.probe.XXXXXX");
    struct statvfs room;
    struct stat folder;

    if (!mkdtemp(path.text) || rmdir(path.text) < 0 || statvfs(parent, &room) < 0 ||
        stat(parent, &folder) < 0)
        return fail(error, "cannot write in %s: %m", parent);
    if (geteuid() == 0 && !(folder.st_mode & S_IWOTH))
        return fail(error, "users may not write in %s", parent);
    return ((!room.f_blocks || room.f_bavail) && (!room.f_files || room.f_favail)) ||
           fail(error, "%s is full", parent);
}

static bool probe_cgroup(const char *parent, struct error *error)
{
    struct path cgroup = path_in(parent, "probe");

    if (!*parent)
        return true;
    rmdir(cgroup.text);

    bool ok =
        (mkdir(cgroup.text, 0755) == 0 && cgroup_write(cgroup.text, "memory.oom.group", "1")) ||
        fail(error, "cannot set up a cgroup in %s: %m", parent);

    rmdir(cgroup.text);
    return ok;
}

int probe_main(char **arguments)
{
    int64_t refusal = strtoll(arguments[4], NULL, 10);
    struct error error;

    if (probe_stuck_processes(arguments[0], &error) && probe_spool(arguments[0], &error) &&
        probe_scratch(arguments[5], &error) && probe_name_service(&error) &&
        probe_cgroup(arguments[1], &error) &&
        (!refusal ||
         probe_prologue(arguments[2], strtoll(arguments[3], NULL, 10), &error) != refusal))
        return 0;
    puts(error.text);
    return 1;
}
