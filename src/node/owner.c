#include "node/owner.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

#define PLAIN_SHELL "/bin/sh"
#define NOBODYS_NAME "muster-probe"

/* These two return false if the name service fails, which is not the same as knowing no such name.
 */
static bool look_up_user(const char *name, const struct passwd **user, struct error *error)
{
    errno = 0;
    *user = getpwnam(name);
    return *user || !errno ||
           fail(error, "the name service fails to look up the user %s: %m", name);
}

static bool look_up_group(const char *name, const struct group **group, struct error *error)
{
    errno = 0;
    *group = getgrnam(name);
    return *group || !errno ||
           fail(error, "the name service fails to look up the group %s: %m", name);
}

/* Every source is asked for a name that none has. */
bool probe_name_service(struct error *error)
{
    return look_up_user(NOBODYS_NAME, &(const struct passwd *){NULL}, error) &&
           look_up_group(NOBODYS_NAME, &(const struct group *){NULL}, error);
}

static bool find_nameless(const LaunchedJob *job, const struct group *group, struct passwd *user,
                          struct error *error)
{
    int64_t uid;
    int64_t gid = group ? group->gr_gid : 0;

    if (!parse_integer(job->owner, 1, UINT32_MAX - 1, &uid, error) || uid != job->uid ||
        (!group && !parse_integer(job->group, 0, UINT32_MAX - 1, &gid, error)))
        return fail(error, "the node has no user %s", job->owner);
    *user = (struct passwd){
        .pw_uid = (uid_t)uid, .pw_gid = (gid_t)gid, .pw_dir = "/", .pw_shell = PLAIN_SHELL};
    return true;
}

Suspicion find_owner(const LaunchedJob *job, struct owner *owner, struct error *error)
{
    const struct passwd *named;
    const struct group *group;

    if (!look_up_user(job->owner, &named, error) || !look_up_group(job->group, &group, error))
        return SUSPICION__NODE_FAILED;
    if (named)
        owner->user = *named;
    else if (!find_nameless(job, group, &owner->user, error))
        return SUSPICION__OWNER_UNKNOWN;
    owner->has_name = named;
    owner->gid = group ? group->gr_gid : owner->user.pw_gid;
    return SUSPICION__UNSUSPECTED;
}

/* A user who may not log in, such as a service's, may still run jobs. */
static const char *usable_shell(const char *shell)
{
    return !*shell || same(basename(shell), "nologin") || same(basename(shell), "false")
               ? PLAIN_SHELL
               : shell;
}

static bool belongs_to(const char *user, gid_t gid)
{
    gid_t gids[1024];
    int count = COUNT(gids);

    getgrouplist(user, (gid_t)-1, gids, &count);
    for (size_t i = 0; i < MIN((size_t)count, COUNT(gids)); i++)
        if (gids[i] == gid)
            return true;
    return false;
}

bool become_owner(const LaunchedJob *job, struct login *login, struct error *error)
{
    struct owner owner;

    return !find_owner(job, &owner, error) && become_found_owner(job, &owner, login, error);
}

bool become_found_owner(const LaunchedJob *job, const struct owner *owner, struct login *login,
                        struct error *error)
{
    struct passwd user = owner->user;
    gid_t gid = owner->gid;

    if (user.pw_uid == 0 && job->uid != 0)
        return fail(error, "%s is root on the node, and was not where the job was submitted",
                    job->owner);
    if (geteuid() != 0 && geteuid() != user.pw_uid)
        return fail(error, "the node's agent is not root, so it cannot run jobs as %s", job->owner);

    if (gid != user.pw_gid && !belongs_to(job->owner, gid))
        gid = user.pw_gid;
    if (geteuid() == 0 && isatty(STDIN_FILENO) && fchown(STDIN_FILENO, user.pw_uid, (gid_t)-1) < 0)
        return fail(error, "cannot give %s a terminal: %m", job->owner);
    if (geteuid() == 0 &&
        ((owner->has_name ? initgroups(job->owner, user.pw_gid) : setgroups(0, NULL)) < 0 ||
         setgid(gid) < 0 || setuid(user.pw_uid) < 0))
        return fail(error, "cannot become %s: %m", job->owner);

    umask(*job->umask ? (mode_t)strtol(job->umask, NULL, 8) : 077); /* as under PBS */
    *login = (struct login){user.pw_dir, usable_shell(user.pw_shell)};
    return chdir("/") == 0 || fail(error, "cannot enter /: %m");
}
