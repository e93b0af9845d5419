/* web.c - start muster-web, which is a program of its own so that only it loads an HTTP library. */
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/process.h"
#include "cli/muster/command.h"

static int run(int argc, char **argv)
{
    const char *directory = NULL, *listen = "127.0.0.1:8470", *certificate = "", *key = "";
    bool has_no_link = false;
    const struct flag flags[] = {
        {"listen", FLAG_TEXT, &listen}, {"cert", FLAG_TEXT, &certificate},
        {"key", FLAG_TEXT, &key},       {"no-link", FLAG_SWITCH, &has_no_link},
        {"dir", FLAG_TEXT, &directory}, {0}};
    struct path program = path_in(programs_directory().text, "muster-web");

    read_flags(&web_command, argc, argv, flags, 0, 0);
    if (!*certificate != !*key)
        die(EXIT_USAGE, "give both --cert and --key");
    execl(program.text, "muster-web", socket_for(directory).text, listen, certificate, key,
          has_no_link ? "" : "link", NULL);
    die(EXIT_FAILURE, "cannot run %s: %m; is the package muster-web installed?", program.text);
}

const struct subcommand web_command = {
    "web",
    "serve the web console, its API and metrics",
    "usage: muster web [--listen HOST:PORT] [--cert FILE --key FILE] [--no-link] [--dir D]\n"
    "\n"
    "Serves the console at /, the REST API at /api/v1 and metrics at /metrics, and prints a link "
    "that\n"
    "signs you in for 24 hours. It keeps nothing, and needs no privileges.\n"
    "\n"
    "  --listen HOST:PORT  127.0.0.1:8470 unless given; port 0 is any free one\n"
    "  --cert FILE         a certificate chain in PEM, which any address but loopback needs\n"
    "  --key FILE          its private key\n"
    "  --no-link           print no token, as for a service whose output is logged\n"
    "\n"
    "example: muster web --listen 0.0.0.0:8470 --cert web.crt --key web.key --no-link\n",
    run,
};
