/* mailer.c - a mailer that is never to be handed one message twice. */
#include <inttypes.h>

#include "head/sendmail.h"
#include "sim/sim.h"

struct delivery {
    script_fn *called;
    void *context;
};

static void deliver(void *context)
{
    const struct delivery *delivery = context;

    delivery->called(delivery->context, NULL);
}

void send_mail(const struct head *head, const Mail *mail, script_fn *called, void *context)
{
    static bool sent[8 * MAX_JOBS];
    struct delivery *delivery = NEW(struct delivery);

    (void)head;
    if (mail->number >= COUNT(sent) || sent[mail->number])
        violation("message %" PRIu64 " was sent twice", mail->number);
    sent[mail->number] = true;
    cover("messages mailed");
    *delivery = (struct delivery){called, context};
    later(sim.current, between(1, 50), deliver, delivery);
}
