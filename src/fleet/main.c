/* main.c - muster-fleet, which simulates the nodes of `muster up --like`. */

#include <signal.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "base/words.h"
#include "fleet/fleet.h"
#include "net/authority.h"
#include "net/loop.h"

static void stop(void *loop)
{
    loop_stop(loop);
}

int main(int argc, char **argv)
{
    static struct fleet fleet = {.ncpus = 1}; /* the policy has their sizes */
    struct text list = {0}, expanded = {0};
    struct words names = {0};
    struct error error;

    if (argc == 4 && same(argv[3], "--kill-jobs"))
        return 0; /* they have no processes */
    if (argc != 3 || !same(argv[1], "--config"))
        die(2, "usage: muster-fleet --config FILE; `muster up --like` runs it");

    struct path folder = directory_of(argv[2]);
    const struct host *model = host_start(argv[2]);

    if (!read_file(path_in(folder.text, FLEET_FILE).text, SIZE_MAX, &list, &error) ||
        !hostlist_expand(trim(list.data), &expanded, &error))
        die(EXIT_FAILURE, "%s", error.text);
    EACH_WORD (name, text_bytes(&expanded))
        words_printf(&names, "%s", name);
    fleet_start(&fleet, model, path_in(directory_of(folder.text).text, AUTHORITY_FILE).text,
                names.all, names.count);
    words_free(&names);
    text_free(&list);
    text_free(&expanded);
    loop_on_signal(model->loop, SIGTERM, stop, model->loop);
    loop_on_signal(model->loop, SIGINT, stop, model->loop);
    loop_run(model->loop);
    return 0;
}
