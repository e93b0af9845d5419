/* qmgr.c - set and show policy, one directive at a time. */
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "cli/pbs/pbs.h"
#include "cli/pbs/qmgr_show.h"
#include "cli/qmgr/script.h"

struct qmgr_run {
    struct muster *muster;
    bool abort_on_error, echo, check_only, quiet;
    size_t line; /* where the directive began, or 0 if that would tell nothing */
    int exit_status;
    bool over;
};

static void complain_of(struct qmgr_run *session, const char *object, const char *text, int number)
{
    struct text message = {0};

    if (object)
        text_printf(&message, "qmgr obj=%s svr=default: %s", object, text);
    else
        text_printf(&message, "qmgr: %s", text);
    if (session->line)
        text_printf(&message, " (line %zu)", session->line);
    if (!session->quiet)
        fprintf(stderr, "%s\n", make_printable(message.data));
    if (!session->quiet && object && !session->over)
        fprintf(stderr, "qmgr: Error (%d) returned from server\n", number);
    text_free(&message);
    session->exit_status = number & 0xff;
    session->over |= session->abort_on_error;
}

static bool judge(struct qmgr_run *session, const char *object, enum muster_status status)
{
    if (status == MUSTER_OK)
        return report(session->muster, status) == 0;

    char *text = pbs_error_text(session->muster, status);

    session->over = is_silence(status);
    complain_of(session, object ? object : "", text, pbs_error_number(status));
    free(text);
    return false;
}

static enum muster_status perform(struct muster *muster, const struct directive *directive,
                                  const char *name)
{
    switch (directive->verb) {
    case CREATE:
        return muster_create(muster, directive->kind, name, directive->settings,
                             directive->setting_count);
    case DELETE:
        return muster_delete(muster, directive->kind, name);
    case SET:
    case UNSET:
        return muster_set(muster, directive->kind, name, directive->settings,
                          directive->setting_count);
    default:
        return directive_show(muster, directive, name);
    }
}

static void add_name(void *names, const struct muster_object *object)
{
    words_add(names, copy_string(object->name));
}

static void execute(struct qmgr_run *session, struct directive *directive)
{
    struct muster *muster = session->muster;
    struct words *names = &directive->names;
    bool shows = directive->verb == LIST || directive->verb == PRINT;

    if (names->count == 0 && (shows || directive->kind == MUSTER_SERVER))
        judge(session, NULL, perform(muster, directive, NULL));
    else if (names->count == 0 &&
             !judge(session, NULL,
                    muster_list(muster, directive->kind, NULL, NULL, add_name, names)))
        return;

    for (size_t i = 0; i < names->count && !session->over; i++) {
        int failure = directive->kind < MUSTER_ACCOUNT ? strip_server(muster, names->all[i]) : 0;
        enum muster_status status = failure ? MUSTER_OK : perform(muster, directive, names->all[i]);

        /* So that what `print` writes can be read by a new cluster, which has a queue and nodes. */
        if (status == MUSTER_EXISTS && session->line && directive->setting_count == 0)
            complain("warning: %s (line %zu)", muster_message(muster), session->line);
        else if (failure)
            session->exit_status = failure;
        else
            judge(session, names->all[i], status);
    }
}

static void run_directive(struct qmgr_run *session, char *text)
{
    struct directive directive;
    struct error error;

    if (session->echo)
        puts(text);
    if (!directive_parse(&directive, text, &error))
        complain_of(session, NULL, error.text, EXIT_FAILURE);
    else if (directive.verb == QUIT)
        session->over = true;
    else if (!session->check_only)
        execute(session, &directive);
    directive_free(&directive);
}

static void run_text(struct qmgr_run *session, char *text, bool numbered)
{
    for (struct script script = {text}; !session->over && (text = script_next(&script));) {
        session->line = numbered ? script.line : 0;
        run_directive(session, text);
    }
}

static void run_file(struct qmgr_run *session)
{
    struct text input = {0};
    struct error error;

    if (!script_read("-", &input, &error))
        die(EXIT_FAILURE, "%s", error.text);
    run_text(session, input.data, true);
    text_free(&input);
}

static void run_terminal(struct qmgr_run *session)
{
    char *line = NULL;
    size_t capacity;

    while (!session->over && fputs("Qmgr: ", stdout) >= 0 && fflush(stdout) == 0 &&
           getline(&line, &capacity, stdin) > 0)
        run_text(session, line, false);
    free(line);
}

static int run(struct muster *muster, int argc, char **argv)
{
    struct qmgr_run session = {muster};
    char *command = NULL;

    for (int option; (option = getopt(argc, argv, "aenzc:")) != -1;) {
        session.abort_on_error |= option == 'a';
        session.echo |= option == 'e';
        session.check_only |= option == 'n';
        session.quiet |= option == 'z';
        if (option == '?' || (option == 'c' && command))
            usage_error(&qmgr);
        if (option == 'c')
            command = optarg;
    }
    if (optind < argc)
        usage_error(&qmgr);

    if (command)
        run_text(&session, command, false);
    else if (isatty(STDIN_FILENO))
        run_terminal(&session);
    else
        run_file(&session);
    return session.exit_status;
}

const struct command qmgr = {
    "qmgr",
    "usage: qmgr [-a] [-e] [-n] [-z] [-c DIRECTIVE]\n"
    "Without -c, directives are read from standard input. Words may be cut short: p s.\n"
    "  create|delete KIND NAME [ATTRIBUTE = VALUE, ...]\n"
    "  set server|KIND NAME ATTRIBUTE =|+=|-= VALUE, ...\n"
    "  unset server|KIND NAME ATTRIBUTE, ...\n"
    "  list|print server|KIND [NAME] [ATTRIBUTE, ...]\n"
    "KIND is queue, node, resource, limitset, account, association, user, qos or filter.\n"
    "NAME may be several, or a host list such as n[1-64].\n"
    "  -a  stop at the first error    -e  echo each directive\n"
    "  -n  only check the syntax      -z  print no errors\n"
    "example: qmgr -c 'create queue fast priority = 100, enabled = true, started = true'\n",
    run,
};
