/* upgrade.c - explain a refusal by a leader that is older than this library, and so cannot tell a
 * mistake from something new. */

#include <stdio.h>
#include <stdlib.h>

#include "base/version.h"
#include "client/handle.h"

static void note_head(void *context, const struct muster_object *object)
{
    const struct muster_value *format = muster_get(object, "format_version");
    struct error *lagging = context;

    if (object->kind == MUSTER_HEAD && (!format || format->number < FORMAT_VERSION))
        error_set(lagging, "%s%s%s %s", lagging->text, *lagging->text ? ", " : "", object->name,
                  format ? "runs an older release" : "is down");
}

void advise_upgrade(struct muster *muster)
{
    Message *answer = muster->answer;
    struct error lagging = {""};
    char *text;

    if (!answer || answer->reply->status != STATUS__UNKNOWN_ATTRIBUTE ||
        answer->reply->newest_format >= FORMAT_VERSION)
        return;
    muster->answer = NULL;
    muster_survey(muster, note_head, &lagging);
    forget_answer(muster);
    muster->answer = answer;
    if (*lagging.text &&
        asprintf(&text, "%s; if that is new in muster " MUSTER_VERSION ", finish the upgrade: %s",
                 answer->reply->text, lagging.text) > 0) {
        if (answer->reply->text != protobuf_c_empty_string)
            free(answer->reply->text);
        answer->reply->text = text;
    }
}
