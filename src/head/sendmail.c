#include "head/sendmail.h"

#include "base/alloc.h"
#include "base/words.h"
#include "model/state/phrase.h"

enum {
    TIMEOUT_MS = 60000
};

void send_mail(const struct head *head, const Mail *mail, script_fn *called, void *context)
{
    const ServerRecord *server = head->state->server;
    struct text message = {0};
    struct words argv = {0};

    words_add(&argv, copy_string("/bin/sh"));
    words_add(&argv, copy_string("-c"));
    words_add(&argv, format_string("PATH=$PATH:/usr/sbin; %s -i -f \"$0\" \"$@\"", server->mailer));
    words_add(&argv, copy_string(server->mail_from));
    EACH_ITEM (recipient, mail->recipients)
        words_add(&argv, copy_string(recipient.text));
    text_printf(&message, "To: %s\nSubject: ", mail->recipients);
    TELL_PHRASE(&message, mail, subject);
    text_printf(&message, "\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
                          "Content-Type: text/plain; charset=utf-8\n\n");
    TELL_PHRASE(&message, mail, body);
    run_script(head->host->loop, (const char **)argv.all, text_bytes(&message), TIMEOUT_MS, called,
               context);
    text_free(&message);
    words_free(&argv);
}
