#include "cli/muster/bundle.h"

#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "muster.h"
#include "net/host.h"

struct authority *open_authority(const char *path)
{
    struct error error;
    struct authority *authority = authority_load(path, &error);

    if (!authority)
        die(EXIT_FAILURE, "%s; run this as root, on the host where `muster init` ran", error.text);
    return authority;
}

struct text bundle_make(const struct authority *authority, const struct enrollment *enrollment)
{
    struct text bundle = {0};
    struct error error;

    text_printf(&bundle, "# %s, enrolled as a %s.\n\n[host]\ndirectory = %s\n", enrollment->name,
                role_name(enrollment->role), enrollment->local ? "." : "/var/lib/muster");
    if (enrollment->role != ROLE_WITNESS)
        text_printf(&bundle, "socket = %s\n", enrollment->local ? "socket" : MUSTER_DEFAULT_SOCKET);
    text_printf(&bundle, "%s", enrollment->sections);
    if (!authority_issue(authority, enrollment->name, enrollment->role, enrollment->days, &bundle,
                         &error))
        die(EXIT_FAILURE, "%s", error.text);
    return bundle;
}

static bool check_same_host(const char *path, const struct identity *identity, struct error *error)
{
    struct identity old;

    if (!credentials_identify(path, &old, error) ||
        (same(old.name, identity->name) && old.role == identity->role &&
         old.authority == identity->authority))
        return true;
    return fail(error,
                "this host is the %s %s%s; to make it something else, stop its daemon and remove "
                "%s and its configuration",
                role_name(old.role), old.name,
                old.authority == identity->authority ? "" : " of another cluster", path);
}

/* A head needs no root, so its files go to the service's user if the host has one. */
static bool make_own_directory(const struct config *config, enum role role, struct error *error)
{
    const struct passwd *user =
        role_speaks_raft(role) && geteuid() == 0 ? getpwnam(SERVICE_USER) : NULL;
    bool is_new = !file_exists(config->directory);
    struct stat status;

    if (!make_directory(config->directory, 0755, error))
        return false;
    if ((is_new && user && chown(config->directory, user->pw_uid, user->pw_gid) < 0) ||
        stat(config->directory, &status) < 0 ||
        (role_speaks_raft(role) && geteuid() == 0 &&
         chown(config->credentials, status.st_uid, status.st_gid) < 0))
        return fail(error, "cannot give the head its files: %m");
    return true;
}

int bundle_install(struct text *bundle, const char *config_path, struct identity *identity)
{
    const char *pem = strstr(text_string(bundle), "-----BEGIN");
    struct bytes settings = {text_bytes(bundle).data, pem ? (size_t)(pem - bundle->data) : 0};
    struct bytes credentials = {settings.data + settings.size, bundle->size - settings.size};
    struct config config;
    struct error error;

    if (!credentials_identify_text(credentials, identity))
        die(EXIT_FAILURE,
            "that is not a whole bundle; copy again the one that `muster enroll` made");
    if (!make_directory(directory_of(config_path).text, 0755, &error) ||
        !(file_exists(config_path) || save_file(config_path, 0644, settings, &error)) ||
        !config_load(&config, config_path, &error) ||
        !check_same_host(config.credentials, identity, &error) ||
        !save_file(config.credentials, 0600, credentials, &error) ||
        !make_own_directory(&config, identity->role, &error))
        die(EXIT_FAILURE, "%s", error.text);

    int pid = daemon_pid(config.directory);

    if (pid)
        kill(pid, SIGHUP);
    config_free(&config);
    text_free(bundle);
    return pid;
}
