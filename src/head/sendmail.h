/* sendmail.h - hand one message to the site's mailer. */
#pragma once

#include "head/head.h"
#include "net/site_program.h"

void send_mail(const struct head *head, const Mail *mail, script_fn *called, void *context);
