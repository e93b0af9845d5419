#include "head/filter_process.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/process.h"
#include "base/socket.h"

struct link *start_filter_process(struct loop *loop, const struct link_handlers *handlers,
                                  void *context)
{
    struct path program = path_in(programs_directory().text, "muster-filter");
    const char *argv[] = {program.text, "serve", NULL};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;

    bool has_started = fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 &&
                       loop_spawn(loop, &(struct program){argv, ends[1], -1}, NULL, NULL) > 0;

    close_keeping_errno(ends[1]);
    if (has_started)
        return link_adopt(loop, ends[0], handlers, context);
    close_keeping_errno(ends[0]);
    return NULL;
}
