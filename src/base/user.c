#include "base/user.h"

#include <pwd.h>
#include <stdio.h>

struct user_name user_name(uid_t uid)
{
    const struct passwd *user = getpwuid(uid);
    struct user_name name;

    if (user)
        snprintf(name.text, sizeof name.text, "%s", user->pw_name);
    else
        snprintf(name.text, sizeof name.text, "%u", uid);
    return name;
}
