/* backup.c - copy the running cluster's state to a file. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/muster/command.h"

static int run(int argc, char **argv)
{
    const char *directory = NULL;
    const char *path =
        *read_flags(&backup_command, argc, argv,
                    (const struct flag[]){{"dir", FLAG_TEXT, &directory}, {0}}, 1, 1);
    struct path draft = path_in(directory_of(path).text, ".muster-backup-XXXXXX");
    struct stat existing;
    struct error error;

    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        die(EXIT_FAILURE, "%s is not a regular file; name one", path);

    /* An earlier backup of that name stays until the new one is whole. */
    int fd = mkostemp(draft.text, O_CLOEXEC);

    if (fd < 0)
        die(EXIT_FAILURE, "cannot write %s: %m", path);

    struct muster *muster = connect_to(directory);
    bool ok =
        (muster_backup(muster, fd) == MUSTER_OK || fail(&error, "%s", muster_message(muster))) &&
        (fsync(fd) == 0 || fail(&error, "cannot write %s: %m", path)) &&
        rename_durably(draft.text, path, &error);

    if (ok) {
        printf("%s: %lld bytes. It holds users' scripts and environments, so keep it private.\n",
               path, (long long)lseek(fd, 0, SEEK_END));
    } else {
        unlink(draft.text);
        complain("%s", error.text);
    }
    close(fd);
    muster_close(muster);
    return !ok;
}

const struct subcommand backup_command = {
    "backup",
    "copy the running cluster's state to a file",
    "usage: muster backup FILE [--dir D]\n"
    "\n"
    "For managers, on any head or login host. The file has jobs, history, policy and events as "
    "they were\n"
    "at one moment, with checksums. It has no keys or certificates.\n"
    "\nexample: muster backup monday.backup\n",
    run,
};
