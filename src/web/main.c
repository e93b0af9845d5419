/* main.c - muster-web. `muster web` reads the options, and starts it with what they come to. */
#include <limits.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/address.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "web/server.h"

enum {
    SOCKET = 1,
    LISTEN,
    CERTIFICATE,
    KEY,
    LINK,
    ARGUMENT_COUNT,
};

/* An address of a head may not have port 0, and this one may. */
static struct addrinfo *resolve(char *text, struct address *address)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    char *port = strrchr(text, ':');
    struct error error;
    int64_t unused;

    if (!port || !parse_integer(port + 1, 0, UINT16_MAX, &unused, &error))
        die(2, "--listen: \"%s\" is not HOST:PORT, like 127.0.0.1:8470", text);

    char *host = format_string("%.*s:1", (int)(port - text), text);

    if (!address_parse(host, address, &error))
        die(2, "--listen: %s", error.text);
    free(host);

    int code = getaddrinfo(address->host, port + 1, &hints, &found);

    if (code)
        die(EXIT_FAILURE, "--listen: %s: %s", address->host, gai_strerror(code));
    return found;
}

static bool is_loopback(const struct addrinfo *address)
{
    const struct sockaddr_in *v4 = (const void *)address->ai_addr;
    const struct sockaddr_in6 *v6 = (const void *)address->ai_addr;

    return address->ai_family == AF_INET ? ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                         : IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
}

static char *read_pem(const char *path)
{
    struct text pem = {0};
    struct error error;

    if (*path && !read_file(path, MIB, &pem, &error))
        die(EXIT_FAILURE, "%s", error.text);
    return pem.data;
}

/* The token is in the fragment, which a browser sends to no server. */
static void print_link(char **argv, struct address address, unsigned port)
{
    struct muster *muster = must(muster_open(argv[SOCKET]));
    char token[MUSTER_TOKEN_SIZE] = "";

    if (list_has("0.0.0.0,::", address.host))
        gethostname(address.host, sizeof address.host - 1);
    if (*argv[LINK] && muster_issue_token(muster, DAY_MS / 1000, "muster web", token) != MUSTER_OK)
        die(EXIT_FAILURE, "%s", muster_message(muster));

    bool is_v6 = strchr(address.host, ':');

    printf("%s http%s://%s%s%s:%u/%s%s\n", *token ? "Sign in at" : "Serving",
           *argv[CERTIFICATE] ? "s" : "", is_v6 ? "[" : "", address.host, is_v6 ? "]" : "", port,
           *token ? "#token=" : "", token);
    fflush(stdout);
    muster_close(muster);
}

static void serve(char **argv, const struct addrinfo *target, struct address address)
{
    const struct web_settings site = {argv[SOCKET], is_loopback(target)};
    char *certificate = read_pem(argv[CERTIFICATE]), *key = read_pem(argv[KEY]);
    sigset_t endings;

    if (!site.is_private && !certificate)
        die(2,
            "%s is not loopback, and tokens must not cross a network unprotected; give --cert "
            "and --key",
            address.host);
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);

    struct MHD_Daemon *server = server_start(&site, target, certificate, key);

    if (!server)
        die(EXIT_FAILURE, "cannot serve at %s", argv[LISTEN]);
    print_link(argv, address, MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    sigwait(&endings, &(int){0});
    MHD_stop_daemon(server);
    free(certificate);
    free(key);
}

int main(int argc, char **argv)
{
    struct address address;

    if (argc != ARGUMENT_COUNT)
        die(2, "run this as: muster web");

    struct addrinfo *target = resolve(argv[LISTEN], &address);

    signal(SIGPIPE, SIG_IGN);
    json_object_seed(0);
    serve(argv, target, address);
    freeaddrinfo(target);
    return 0;
}
