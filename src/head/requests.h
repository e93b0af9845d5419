/* requests.h - users' requests. A change is answered once it is applied, and a query once a
 * majority has confirmed that this head still leads. A head that does not lead answers neither: the
 * relay asks the next leader. */
#pragma once

#include "head/sessions.h"

struct requests *requests_new(struct head *head);
void requests_reset(struct requests *requests);
void requests_note_change(struct requests *requests); /* before the state changes */

/* It may take over the request, and then leaves NULL in its place. */
void requests_receive(struct requests *requests, const struct session *session, Request **received);
void requests_confirmed(struct requests *requests, uint64_t ticket);
