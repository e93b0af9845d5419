/* main.c - muster-shepherd, which minds one attempt after another for as long as its agent has any
 * for it. It is a program of its own because a small process is quick to fork. */
#include <fcntl.h>
#include <grp.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/socket.h"
#include "node/guest_arguments.h"
#include "node/probe_arguments.h"
#include "shepherd/guest.h"
#include "shepherd/probe.h"
#include "shepherd/scratch.h"
#include "shepherd/shepherd.h"

static void set_input(int fd)
{
    dup2(fd, STDIN_FILENO);
    close(fd);
}

int main(int argc, char **argv)
{
    int agent = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct path spool_record;

    if (argc == 2 + PROBE_ARGUMENTS && same(argv[1], PROBE_OPTION))
        return probe_main(argv + 2);
    if (argc == 2 + GUEST_ARGUMENTS && same(argv[1], GUEST_OPTION))
        return guest_main(argv + 2);
    if (argc > 1 || isatty(agent))
        die(2, "only muster-node starts %s", basename(argv[0]));
    setgroups(0, NULL); /* so that it has no more rights than a user whose files it removes */
    for (int orders;
         (orders = receive_descriptor(agent, spool_record.text, sizeof spool_record.text)) >= 0;) {
        set_input(orders);
        if (!shepherd_mind(spool_record.text))
            close(agent); /* first, so that the agent cannot take it for idle */
        set_input(open("/dev/null", O_RDONLY));
    }
    drop_spare_scratch();
    return 0;
}
