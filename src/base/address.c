#include "base/address.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

bool address_parse(const char *text, struct address *address, struct error *error)
{
    static const char host_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:%";
    bool bracketed = *text == '[';
    bool bare_ipv6 = !bracketed && strchr(text, ':') != strrchr(text, ':');
    const char *host = text + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : bare_ipv6 ? "" : ":");
    const char *rest = host + length;
    int64_t number;

    if (length == 0 || length >= sizeof address->host || strspn(host, host_characters) < length ||
        (bracketed && *rest++ != ']') || (*rest && *rest != ':'))
        return fail(error, "\"%.100s\" is not an address; write HOST, HOST:PORT or [IPV6]:PORT",
                    text);
    if (!parse_integer(*rest ? rest + 1 : DEFAULT_PORT, 1, UINT16_MAX, &number, error))
        return fail(error, "the port of %.100s: %s", text, error->text);
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    snprintf(address->port, sizeof address->port, "%u", (uint16_t)number);
    return true;
}
