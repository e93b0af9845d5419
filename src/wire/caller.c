#include "wire/caller.h"

#include <grp.h>
#include <pwd.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/units.h"
#include "wire/wire.h"

enum {
    NOBODY = 65534,
    MOST_GROUPS = 1024
};

static char *group_name(gid_t gid)
{
    const struct group *group = getgrgid(gid);

    return group ? copy_string(group->gr_name) : format_string("%u", gid);
}

Caller *caller_named(const char *user, const char *host)
{
    Caller *caller = WIRE_NEW(caller);
    struct error unused;
    int64_t uid = NOBODY;
    const struct passwd *entry =
        parse_integer(user, 0, UINT32_MAX, &uid, &unused) ? getpwuid((uid_t)uid) : getpwnam(user);
    gid_t gids[MOST_GROUPS], gid = entry ? entry->pw_gid : 0;
    int count = entry ? MOST_GROUPS : 0;

    wire_set(&caller->host, host);
    wire_set(&caller->user, entry ? entry->pw_name : user);
    caller->uid = entry ? entry->pw_uid : (uint32_t)uid;
    wire_adopt(&caller->group, entry ? group_name(gid) : copy_string(user));
    if (entry)
        getgrouplist(caller->user, gid, gids, &count);
    for (int i = 0; i < MIN(count, MOST_GROUPS); i++)
        if (gids[i] != gid)
            APPEND(caller->groups, caller->n_groups, group_name(gids[i]));
    return caller;
}
