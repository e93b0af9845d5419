#include "shepherd/stuck.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "node/descendants.h"
#include "node/spool_record.h"

enum {
    MAX_NOTE_BYTES = 4096
};

void note_stuck_process(const char *spool_record, const Launch *launch)
{
    int fd = open(path_in(directory_of(spool_record).text, STUCK_FILE).text,
                  O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    flock(fd, LOCK_SH);
    dprintf(fd,
            "process %d of job %s cannot be killed; look for a file system that hangs, or reboot",
            first_descendant(), launch->job_name);
}

void outlast_stuck_processes(const struct confinement *confinement)
{
    close(STDIN_FILENO);
    while (wait(NULL) > 0)
        ;
    confinement_close(confinement);
    _exit(0);
}

bool probe_stuck_processes(const char *spool, struct error *error)
{
    struct path path = path_in(spool, STUCK_FILE);
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    struct text note = {0};

    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
        return unlink(path.text), true;
    read_all(fd, MAX_NOTE_BYTES, &note, error);
    error_set(error, "%s", text_string(&note));
    text_free(&note);
    return false;
}
