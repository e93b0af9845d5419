#include "shepherd/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/owner.h"

static bool write_nodefile(const LaunchedJob *job, const char *path, struct error *error)
{
    struct text lines = {0};

    for (size_t i = 0; i < job->n_shares; i++)
        for (int64_t part = 0;
             part < job->shares[i]->count * MAX(job->chunks[job->shares[i]->chunk]->mpiprocs, 1);
             part++)
            text_printf(&lines, "%s\n", job->shares[i]->node);

    bool ok = write_file(path, 0600, text_bytes(&lines), error);

    text_free(&lines);
    return ok;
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

void remove_scratch(const struct job_context *context)
{
    struct stat folder;

    if (lstat(context->scratch, &folder) < 0 || !is_owners(context->launch->job, folder.st_uid))
        return;

    gid_t gid = (gid_t)setfsgid(folder.st_gid);
    uid_t uid = (uid_t)setfsuid(folder.st_uid);

    if (!shares_scratch(context))
        remove_tree(context->scratch);
    setfsuid(uid);
    setfsgid(gid);
}
