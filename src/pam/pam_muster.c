/* pam_muster.c - a node lets in those who have a job there, and their sessions join that job.
 *
 * It runs inside sshd, and so leaves all the work to muster-shepherd. Root is always let in. */
#include <errno.h>
#include <fcntl.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <signal.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "base/process.h"
#include "base/units.h"
#include "node/guest_arguments.h"

#define ADMITTED "pam_muster.admitted"
#define EXPORTED __attribute__((visibility("default")))

enum {
    MAX_ANSWER_BYTES = 1 << 16
};

static const char *option(int argc, const char **argv, const char *prefix, const char *otherwise)
{
    for (int i = 0; i < argc; i++)
        if (starts_with(argv[i], prefix))
            return argv[i] + strlen(prefix);
    return otherwise;
}

/* Returns its exit status. The host program may have told the kernel to reap its children. */
static int ask(const char *const *command, struct text *answer)
{
    struct sigaction before;
    int ends[2], status = -1;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);

    pid_t pid = process_start(
        &(struct program){command, -1, ends[1], .environment = (const char *[]){NULL}});

    close(ends[1]);
    read_all(ends[0], MAX_ANSWER_BYTES, answer, &(struct error){0});
    close(ends[0]);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    sigaction(SIGCHLD, &before, NULL);
    return status < 0 ? -1 : exit_status_of(status);
}

static int admit(pam_handle_t *pam, int argc, const char **argv, pid_t joiner)
{
    const char *user = NULL;
    const struct passwd *entry =
        pam_get_user(pam, &user, NULL) == PAM_SUCCESS ? pam_modutil_getpwnam(pam, user) : NULL;
    struct text answer = {0};

    if (!entry || entry->pw_uid == 0)
        return entry ? PAM_SUCCESS : PAM_USER_UNKNOWN;

    struct path program =
        path_in(option(argc, argv, "programs=", PROGRAMS_DIRECTORY), "muster-shepherd");
    struct shown pid = show_integer(joiner);
    int status = ask((const char *[]){program.text, GUEST_OPTION,
                                      option(argc, argv, "directory=", "/var/lib/muster"),
                                      entry->pw_name, pid.text, NULL},
                     &answer);

    EACH_WORD (variable, status ? (struct bytes){0} : text_bytes(&answer))
        pam_putenv(pam, variable);
    if (status && status != GUEST_HAS_NO_JOB)
        pam_syslog(pam, LOG_ERR, "%s has failed: %s", program.text, text_string(&answer));
    text_free(&answer);
    return status == 0                  ? PAM_SUCCESS
           : status == GUEST_HAS_NO_JOB ? PAM_PERM_DENIED
                                        : PAM_SYSTEM_ERR;
}

EXPORTED int pam_sm_acct_mgmt(pam_handle_t *pam, int flags, int argc, const char **argv)
{
    int verdict = admit(pam, argc, argv, 0);

    if (verdict == PAM_SUCCESS)
        pam_set_data(pam, ADMITTED, pam, NULL);
    if (verdict == PAM_PERM_DENIED && !((unsigned)flags & PAM_SILENT))
        pam_error(pam, "Access denied: you have no job running on this node.");
    return verdict;
}

/* One with no job has been let in by another line, as an admin is, unless the job has just ended.
 */
EXPORTED int pam_sm_open_session(pam_handle_t *pam, int flags, int argc, const char **argv)
{
    int verdict = admit(pam, argc, argv, getpid());

    (void)flags;
    return verdict == PAM_PERM_DENIED &&
                   pam_get_data(pam, ADMITTED, &(const void *){NULL}) != PAM_SUCCESS
               ? PAM_IGNORE
               : verdict;
}

EXPORTED int pam_sm_close_session(pam_handle_t *pam, int flags, int argc, const char **argv)
{
    (void)pam, (void)flags, (void)argc, (void)argv;
    return PAM_SUCCESS;
}
