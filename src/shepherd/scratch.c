#include "shepherd/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/socket.h"
#include "base/user.h"
#include "node/descendants.h"
#include "node/owner.h"

/* The folder of this shepherd's last job, which had left it as it found it. Renaming that for the
 * same owner's next job costs a fraction of making and removing four files. */
static struct spare_folder {
    struct path path; /* empty if there is none */
    uid_t uid;
    gid_t gid;
    struct user_name owner, group;
} spare;

static struct text nodefile_of(const LaunchedJob *job)
{
    struct text lines = {0};

    for (size_t i = 0; i < job->n_shares; i++)
        for (int64_t part = 0;
             part < job->shares[i]->count * MAX(job->chunks[job->shares[i]->chunk]->mpiprocs, 1);
             part++)
            text_printf(&lines, "%s\n", job->shares[i]->node);
    return lines;
}

static bool write_nodefile(const LaunchedJob *job, const char *path, struct error *error)
{
    struct text lines = nodefile_of(job);
    bool ok = write_file(path, 0600, text_bytes(&lines), error);

    text_free(&lines);
    return ok;
}

/* It does not empty the file first, since ext4 then writes it to the disk at once. */
static bool write_over(const char *path, mode_t mode, struct bytes bytes, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
    bool ok =
        fd >= 0 && write_all(fd, bytes) &&
        (lseek(fd, 0, SEEK_END) == (off_t)bytes.size || ftruncate(fd, (off_t)bytes.size) == 0);

    close_keeping_errno(fd);
    return ok || fail(error, "cannot write %s: %m", path);
}

bool write_script(const struct job_context *context, struct error *error)
{
    return write_over(path_in(context->scratch, "script").text, 0700,
                      bytes_of(context->launch->script), error);
}

static bool can_share_folder(const Launch *launch)
{
    return launch->job->n_shares == 1 && launch->script.len && !launch->job->interactive;
}

void take_spare_scratch(const struct job_context *context)
{
    const LaunchedJob *job = context->launch->job;

    if (!*spare.path.text)
        return;

    struct text lines = nodefile_of(job);
    gid_t gid = (gid_t)setfsgid(spare.gid);
    uid_t uid = (uid_t)setfsuid(spare.uid);
    bool suits = can_share_folder(context->launch) && same(job->owner, spare.owner.text) &&
                 same(job->group, spare.group.text);

    if (!suits ||
        !write_over(path_in(spare.path.text, "nodes").text, 0600, text_bytes(&lines),
                    &(struct error){0}) ||
        renameat2(AT_FDCWD, spare.path.text, AT_FDCWD, context->scratch, RENAME_NOREPLACE) < 0)
        remove_tree(spare.path.text);
    setfsuid(uid);
    setfsgid(gid);
    spare.path.text[0] = '\0';
    text_free(&lines);
}

void drop_spare_scratch(void)
{
    if (!*spare.path.text)
        return;
    setfsgid(spare.gid);
    setfsuid(spare.uid);
    remove_tree(spare.path.text);
}

/* Tasks that start together may all try. */
static bool make_own_folder(const char *path, struct error *error)
{
    struct stat status;

    return mkdir(path, 0700) == 0 ||
           (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid()) ||
           fail(error, "cannot make %s: %m", path);
}

/* Nodes may share /tmp, as in a local cluster. Then the one that came first removes the folder. */
static struct path claim_on_scratch(const struct job_context *context)
{
    return path_in(context->scratch, "node");
}

bool shares_scratch(const struct job_context *context)
{
    struct path node = {""};

    return readlink(claim_on_scratch(context).text, node.text, sizeof node.text - 1) >= 0 &&
           !same(node.text, context->launch->node);
}

bool make_scratch(const struct job_context *context, struct error *error)
{
    struct path nodefile = path_in(context->scratch, "nodes");

    return make_own_folder(context->scratch, error) &&
           (context->launch->job->n_shares == 1 ||
            symlink(context->launch->node, claim_on_scratch(context).text) == 0 ||
            errno == EEXIST || fail(error, "cannot write in %s: %m", context->scratch)) &&
           make_own_folder(path_in(context->scratch, "tmp").text, error) &&
           (file_exists(nodefile.text) ||
            write_nodefile(context->launch->job, nodefile.text, error) ||
            file_exists(nodefile.text));
}

struct path job_marker(const char *scratch)
{
    struct path marker;

    snprintf(marker.text, sizeof marker.text, "PBS_NODEFILE=%s/nodes", scratch);
    return marker;
}

void hold_scratch(const struct job_context *context, int *lock)
{
    if (*lock < 0 &&
        (*lock = open(context->scratch, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) >= 0)
        flock(*lock, LOCK_SH | LOCK_NB);
}

/* The name service is asked only if the owner has another uid here than where the job came from. */
static bool is_owners(const LaunchedJob *job, uid_t uid)
{
    struct owner owner;

    return uid == job->uid ||
           (!find_owner(job, &owner, &(struct error){0}) && uid == owner.user.pw_uid);
}

static bool has_entries(const char *path, int count)
{
    DIR *listing = opendir(path);
    int seen = -2; /* "." and ".." */

    while (listing && seen <= count && readdir(listing))
        seen++;
    if (listing)
        closedir(listing);
    return seen == count;
}

static bool has_mode(const char *folder, const char *name, mode_t mode)
{
    struct stat status;

    return lstat(path_in(folder, name).text, &status) == 0 && status.st_mode == mode &&
           (S_ISDIR(mode) || status.st_nlink == 1);
}

static bool is_untouched(const char *scratch, const struct stat *folder)
{
    return folder->st_mode == (S_IFDIR | 0700) && has_mode(scratch, "tmp", S_IFDIR | 0700) &&
           has_mode(scratch, "script", S_IFREG | 0700) &&
           has_mode(scratch, "nodes", S_IFREG | 0600) && has_entries(scratch, 3) &&
           has_entries(path_in(scratch, "tmp").text, 0);
}

static bool keep_as_spare(const struct job_context *context, const struct stat *folder)
{
    struct spare_folder next = {.uid = folder->st_uid, .gid = folder->st_gid};
    char name[48];

    snprintf(name, sizeof name, ".muster-spare.%08x%08x", arc4random(), arc4random());
    snprintf(next.owner.text, sizeof next.owner.text, "%s", context->launch->job->owner);
    snprintf(next.group.text, sizeof next.group.text, "%s", context->launch->job->group);
    next.path = path_in(directory_of(context->scratch).text, name);
    if (!can_share_folder(context->launch) || has_descendants() ||
        !is_untouched(context->scratch, folder) ||
        renameat2(AT_FDCWD, context->scratch, AT_FDCWD, next.path.text, RENAME_NOREPLACE) < 0)
        return false;
    spare = next;
    return true;
}

void remove_scratch(const struct job_context *context)
{
    struct stat folder;

    if (lstat(context->scratch, &folder) < 0 || !is_owners(context->launch->job, folder.st_uid))
        return;

    gid_t gid = (gid_t)setfsgid(folder.st_gid);
    uid_t uid = (uid_t)setfsuid(folder.st_uid);

    if (!keep_as_spare(context, &folder) && !shares_scratch(context))
        remove_tree(context->scratch);
    setfsuid(uid);
    setfsgid(gid);
}
