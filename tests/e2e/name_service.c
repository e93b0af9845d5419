/* name_service.c - a preload under which users and groups cannot be looked up while the file that
 * $NAME_SERVICE_OUTAGE names exists. With $NAME_SERVICE_HANGS, a look-up by uid then hangs. */

#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_out(void)
{
    const char *flag = getenv("NAME_SERVICE_OUTAGE");
    bool exists = flag && access(flag, F_OK) == 0;

    errno = exists ? ECONNREFUSED : 0;
    return exists;
}

struct passwd *getpwnam(const char *name)
{
    __typeof__(getpwnam) *real = dlsym(RTLD_NEXT, "getpwnam");

    return is_out() ? NULL : real(name);
}

struct group *getgrnam(const char *name)
{
    __typeof__(getgrnam) *real = dlsym(RTLD_NEXT, "getgrnam");

    return is_out() ? NULL : real(name);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc has its own */
int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size, struct passwd **found)
{
    __typeof__(getpwuid_r) *real = dlsym(RTLD_NEXT, "getpwuid_r");

    while (getenv("NAME_SERVICE_HANGS") && is_out())
        usleep(20000);
    return real(uid, entry, buffer, size, found);
}
