#include "cli/muster/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/muster/bundle.h"
#include "cli/muster/local.h"

enum {
    MAX_FLAGS = 16
};

static void take_flag(const struct flag *flag, const char *text)
{
    struct error error;
    bool ok = true;

    if (flag->type == FLAG_SWITCH)
        *(bool *)flag->value = true;
    else if (flag->type == FLAG_TEXT)
        ok = *(*(const char **)flag->value = text) || fail(&error, "it is empty");
    else if (flag->type == FLAG_NUMBER)
        ok = parse_integer(text, flag->min, flag->max, flag->value, &error);
    else
        ok = parse_size(text, flag->value, &error) &&
             (*(int64_t *)flag->value > 0 || fail(&error, "it is 0"));
    if (!ok)
        die(EXIT_USAGE, "--%s: %s", flag->name, error.text);
}

char **read_flags(const struct subcommand *command, int argc, char **argv, const struct flag *flags,
                  int min, int max)
{
    struct option options[MAX_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[MAX_FLAGS + 2] = "h";
    int index;

    for (int i = 0; flags[i].name && i < MAX_FLAGS; i++) {
        options[i + 1] = (struct option){
            flags[i].name, flags[i].type == FLAG_SWITCH ? no_argument : required_argument, NULL,
            256 + i};
        letters[strlen(letters)] = flags[i].letter ? *flags[i].letter : '\0';
    }
    argv[0] = "muster"; /* for getopt's messages */
    while ((index = getopt_long(argc, argv, letters, options, NULL)) != -1 && index != 'h' &&
           index != '?')
        for (int i = 0; flags[i].name; i++)
            if (index == 256 + i || (flags[i].letter && index == *flags[i].letter))
                take_flag(&flags[i], optarg);
    if (index == -1 && argc - optind >= min && argc - optind <= max)
        return argv + optind;
    fputs(command->usage, index == 'h' ? stdout : stderr);
    exit(index == 'h' ? 0 : EXIT_USAGE);
}

static void tell_waiting(void *context, const char *why)
{
    (void)context;
    complain("waiting: %s", why);
}

struct path socket_for(const char *directory)
{
    const char *variable = getenv("MUSTER_SOCKET");
    bool is_set = variable && *variable;
    struct path local;

    if ((directory || !is_set) && local_is_meant(directory, &local))
        return local_socket(local.text);
    return path_in(".", is_set ? variable : MUSTER_DEFAULT_SOCKET);
}

struct muster *connect_to(const char *directory)
{
    struct muster *muster = must(muster_open(socket_for(directory).text));

    muster_on_wait(muster, tell_waiting, NULL);
    return muster;
}

void require(const struct muster *muster, enum muster_status status)
{
    if (status != MUSTER_OK)
        die(EXIT_FAILURE, "%s", muster_message(muster));
}

void confirm(bool yes, const char *format, ...)
{
    char answer[16] = "";
    va_list arguments;

    if (yes)
        return;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputs(" [y/N] ", stderr);
    if (!fgets(answer, sizeof answer, stdin))
        fputc('\n', stderr);

    const char *word = trim(answer);

    if (!same_ignoring_case(word, "y") && !same_ignoring_case(word, "yes"))
        die(EXIT_FAILURE, "nothing has been done; answer yes, or give --yes");
}

struct target_cluster find_site(const char *config, const char *directory)
{
    struct target_cluster site;

    if (config && directory)
        die(EXIT_USAGE, "give --config or --dir, not both");
    site.local = !config && local_is_meant(directory, &site.directory);
    if (site.local) {
        site.config = path_in(site.directory.text, LOGIN_NAME "/" CONFIG_FILE);
    } else {
        site.config = path_in(".", config ? config : DEFAULT_CONFIG);
        site.directory = directory_of(site.config.text);
    }
    site.authority = path_in(site.directory.text, AUTHORITY_FILE);
    return site;
}
