/* call.h - one HTTP request, and the answer that a handler gives it. */
#pragma once

#include <jansson.h>
#include <microhttpd.h>

#include "base/text.h"
#include "muster.h"

struct call {
    struct MHD_Connection *connection;
    struct muster *muster; /* which acts for the bearer of the token */
    const char *token;
    const char *name;      /* what stands for the route's {name} */
    enum muster_kind kind; /* of the object that it names, if its route says */
    json_t *body;          /* an object, which is empty if the request had none */

    unsigned status;
    const char *type;
    struct text content;
};

typedef void handler_fn(struct call *call);

/* Of the query string and of the headers; "" if there is none. */
const char *parameter(const struct call *call, const char *name);
const char *header(const struct call *call, const char *name);

/* These refuse the call and return false if what is given is not of the kind. If nothing is given
 * they leave *value alone. */
bool number_parameter(struct call *call, const char *name, int64_t min, int64_t max,
                      int64_t *value);
bool switch_parameter(struct call *call, const char *name, bool *value);
bool text_member(struct call *call, const char *name, const char **value);

/* Takes over `json`. */
void answer(struct call *call, unsigned status, json_t *json);

/* These return false. `code` is the word that programs go by. */
__attribute__((format(printf, 4, 5))) bool refuse_call(struct call *call, unsigned status,
                                                       const char *code, const char *format, ...);
#define bad_request(call, ...) refuse_call(call, MHD_HTTP_BAD_REQUEST, "bad_request", __VA_ARGS__)

/* Whether the cluster has said yes. If not, the call is refused with its reason. */
bool succeeded(struct call *call, enum muster_status status);

/* For a change: answers with any warning that it has drawn, or else refuses. */
void answer_change(struct call *call, enum muster_status status);
