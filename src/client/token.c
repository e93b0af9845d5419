/* token.c - getting, revoking and using tokens. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/handle.h"

#define PREFIX "muster_" /* so that a search for leaked secrets can know one */

enum muster_status muster_issue_token(struct muster *muster, int64_t lifetime_s, const char *label,
                                      char token[MUSTER_TOKEN_SIZE])
{
    IssueToken request = ISSUE_TOKEN__INIT;
    char *end = stpcpy(token, PREFIX);

    while (end < token + MUSTER_TOKEN_SIZE - 1)
        *end++ = "0123456789abcdef"[arc4random_uniform(16)];
    *end = '\0';
    request.secret = (ProtobufCBinaryData){strlen(token), (uint8_t *)token};
    request.lifetime_s = lifetime_s;
    request.label = field_of(label);
    return send_change(muster, CHANGE(ISSUE_TOKEN, issue_token, &request));
}

enum muster_status muster_revoke_token(struct muster *muster, const char *name)
{
    RevokeToken request = REVOKE_TOKEN__INIT;

    request.name = field_of(name);
    return send_change(muster, CHANGE(REVOKE_TOKEN, revoke_token, &request));
}

void muster_set_token(struct muster *muster, const char *token)
{
    /* An empty one must be refused, and not leave the process's own rights in force. */
    snprintf(muster->token, sizeof muster->token, "%s", !token ? "" : *token ? token : "?");
}
