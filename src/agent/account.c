#include "agent/account.h"

#include <grp.h>
#include <pwd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

#define PLAIN_SHELL "/bin/sh"

static bool find_nameless(const JobRecord *job, struct passwd *user, struct error *error)
{
    const struct group *group = getgrnam(job->group);
    int64_t uid;
    int64_t gid = group ? group->gr_gid : 0;

    if (!parse_integer(job->owner, 1, UINT32_MAX - 1, &uid, error) || uid != job->uid ||
        (!group && !parse_integer(job->group, 0, UINT32_MAX - 1, &gid, error)))
        return fail(error, "the node has no user %s", job->owner);
    *user = (struct passwd){
        .pw_uid = (uid_t)uid, .pw_gid = (gid_t)gid, .pw_dir = "/", .pw_shell = PLAIN_SHELL};
    return true;
}

/* An account that takes no logins, such as a service's, may still run what it submits. */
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

bool become_owner(const JobRecord *job, struct account *account, struct error *error)
{
    const struct passwd *named = getpwnam(job->owner);
    struct passwd user;

    if (named)
        user = *named;
    else if (!find_nameless(job, &user, error))
        return false;

    if (user.pw_uid == 0 && job->uid != 0)
        return fail(error, "%s is root on the node, and was not where the job was submitted",
                    job->owner);
    if (geteuid() != 0 && geteuid() != user.pw_uid)
        return fail(error, "the node's agent is not root, so it cannot run jobs as %s", job->owner);

    const struct group *group = getgrnam(job->group);
    gid_t gid = group ? group->gr_gid : user.pw_gid;

    if (gid != user.pw_gid && !belongs_to(job->owner, gid))
        gid = user.pw_gid;
    if (geteuid() == 0 && isatty(STDIN_FILENO) && fchown(STDIN_FILENO, user.pw_uid, (gid_t)-1) < 0)
        return fail(error, "cannot give %s a terminal: %m", job->owner);
    if (geteuid() == 0 && ((named ? initgroups(job->owner, user.pw_gid) : setgroups(0, NULL)) < 0 ||
                           setgid(gid) < 0 || setuid(user.pw_uid) < 0))
        return fail(error, "cannot become %s: %m", job->owner);

    umask(*job->umask ? (mode_t)strtol(job->umask, NULL, 8) : 077); /* as under PBS */
    *account = (struct account){user.pw_dir, usable_shell(user.pw_shell)};
    return chdir("/") == 0 || fail(error, "cannot enter /: %m");
}
