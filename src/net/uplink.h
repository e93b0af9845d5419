/* uplink.h - a host's standing links to all heads, and which of them leads.
 *
 * A new leader announces itself on a link that is open already. So a failover costs no handshake,
 * and nobody has to time out on a leader that is frozen. */
#pragma once

#include "net/host.h"
#include "net/link.h"
#include "net/timer.h"

enum {
    SURVEY_MS = 1000
}; /* a head that has owed an answer for this long is left out of surveys */

struct upstream {
    const char *name;
    HeadRecord *head;
    struct uplink *uplink;
    struct link *link;
    Beacon *beacon;       /* the last on this link, or NULL */
    Beacon *survey;       /* the last that answered a survey, or NULL */
    int64_t asked_ms;     /* since when an answer has been owed; 0 if none is */
    struct error trouble; /* why the last link closed */
    int64_t redial_ms;
    struct timer redial;
    struct tree_link by_name;
};

/* Any of the functions may be NULL. */
struct subscriber {
    void *context;
    void (*new_leader)(void *context); /* what was sent to the last one may be lost */
    void (*message)(void *context,
                    const Message *message); /* from the leader, or a reply from any head */
    void (*news)(void *context);             /* a beacon has come, or a link has closed */
    struct subscriber *next;
};

struct uplink {
    struct host *host;
    struct tree heads;       /* upstreams, by name */
    struct upstream *leader; /* NULL if none is known */
    uint64_t term;           /* the highest that has been led; leaders of older ones are ignored */
    uint64_t list_index;     /* how recent the list of heads is */
    Beacon *remembered;      /* its members and revocations, as they are on disk */
    uint64_t last_survey;
    int64_t ping_interval_ms;
    struct timer ping;
    struct subscriber *subscribers;
    char *detour; /* for its pings, or NULL */
};

struct uplink *uplink_new(struct host *host);
void uplink_subscribe(struct uplink *uplink, struct subscriber *subscriber);

/* Sends to the leader, if there is one. */
void uplink_send(struct uplink *uplink, const Message *message);

/* Both ask every head for a beacon. The second returns the number that their answers will carry. */
void uplink_ping(struct uplink *uplink);
uint64_t uplink_survey(struct uplink *uplink);

/* Whether it is connected, and has not owed an answer for longer than `patience_ms`. */
bool upstream_answers(const struct upstream *upstream, int64_t patience_ms);
