/* up.c - start a local cluster, or whatever part of it is not running. */
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "base/tree.h"
#include "cli/muster/apply.h"
#include "cli/muster/command.h"
#include "cli/muster/create.h"
#include "cli/muster/local.h"
#include "cli/muster/programs.h"
#include "net/config.h"

enum {
    MAX_NODES = 2000,
    POLL_MS = 10,
    SIMULATED_NODE_MS = 50, /* more to wait, for each */
    WHOLE_MS = 15000,       /* to wait for every daemon */
    WORKING_MS = 60000,     /* to wait for enough of them */
};

struct startup {
    struct daemons daemons;
    bool has_leader;
    size_t nodes_up;
    size_t simulated_nodes; /* that the fleet runs */
    struct text missing;    /* the daemons that run, and do not take part yet */
};

static const struct daemon *find_daemon(const struct daemons *daemons, const char *name)
{
    for (size_t i = 0; i < daemons->count; i++)
        if (same(daemons->all[i].name, name))
            return &daemons->all[i];
    return NULL;
}

static bool takes_part(const struct muster_object *object, const struct daemon *daemon)
{
    const struct muster_value *pid = muster_get(object, "pid");

    if (!pid || pid->number != daemon->pid)
        return false;
    if (object->kind == MUSTER_NODE)
        return !starts_with(muster_get(object, "state")->text, "down");
    return muster_get(object, "voter")->number && muster_get(object, "lag")->number == 0 &&
           !same(muster_get(object, "role")->text, "joining") && !muster_get(object, "trouble");
}

static void note(void *context, const struct muster_object *object)
{
    struct startup *progress = context;
    const struct daemon *daemon = find_daemon(&progress->daemons, object->name);

    if (object->kind == MUSTER_SERVER) {
        progress->has_leader = muster_get(object, "leader");
    } else if (!daemon && object->kind == MUSTER_NODE) {
        progress->nodes_up +=
            progress->simulated_nodes && !strstr(muster_get(object, "state")->text, "down");
    } else if (daemon && daemon->pid && !takes_part(object, daemon)) {
        text_separate(&progress->missing, ", ");
        text_printf(&progress->missing, "%s", daemon->name);
    } else if (daemon && daemon->pid) {
        progress->nodes_up += object->kind == MUSTER_NODE;
    }
}

static void notice_deaths(struct daemons *daemons)
{
    for (size_t i = 0; i < daemons->count; i++) {
        struct daemon *daemon = &daemons->all[i];

        if (daemon->pid && waitpid(daemon->pid, NULL, WNOHANG) > 0) {
            daemon_complain(daemon);
            daemon->pid = 0;
        }
    }
}

static size_t count_running(const struct daemons *daemons, enum role role)
{
    size_t count = 0;

    for (size_t i = 0; i < daemons->count; i++)
        count += daemons->all[i].role == role && daemons->all[i].pid;
    return count;
}

static bool await_service(const char *directory, struct startup *progress)
{
    struct muster *muster = must(muster_open(local_socket(directory).text));
    int64_t start_ms = monotonic_ms();
    bool works = false;

    muster_set_timeout(muster, 2);
    for (bool over = false; !over;
         sleep_ms(over ? 0 : POLL_MS + (int64_t)progress->simulated_nodes / 10)) {
        notice_deaths(&progress->daemons);
        text_clear(&progress->missing);
        progress->has_leader = false;
        progress->nodes_up = 0;
        muster_survey(muster, note, progress);

        size_t nodes = MAX(count_running(&progress->daemons, ROLE_NODE), progress->simulated_nodes);
        int64_t waited_ms = monotonic_ms() - start_ms;

        works = progress->has_leader && (progress->nodes_up > 0 || nodes == 0);
        over = (works && progress->missing.size == 0 && progress->nodes_up == nodes) ||
               waited_ms > (works ? WHOLE_MS : WORKING_MS) +
                               SIMULATED_NODE_MS * (int64_t)progress->simulated_nodes ||
               !count_running(&progress->daemons, ROLE_LOGIN) ||
               !count_running(&progress->daemons, ROLE_HEAD);
    }
    muster_close(muster);
    return works;
}

static void warn_if_out_of_reach(const char *directory)
{
    struct stat status;

    for (struct path path = path_in("/", directory); geteuid() == 0 && !same(path.text, "/");
         path = directory_of(path.text))
        if (stat(path.text, &status) == 0 && !(status.st_mode & S_IXOTH))
            printf("Other users cannot enter %s, so they cannot use this cluster.\n", path.text);
}

static size_t count_simulated_nodes(const char *directory)
{
    struct text list = {0}, names = {0};
    struct error unused;
    size_t count = 0;

    if (read_file(path_in(directory, FLEET_NAME "/" FLEET_FILE).text, SIZE_MAX, &list, &unused))
        hostlist_expand(list.data, &names, &unused);
    EACH_WORD (name, text_bytes(&names))
        count++;
    text_free(&list);
    text_free(&names);
    return count;
}

static int start(const char *directory, const char *given)
{
    struct startup progress = {local_daemons(directory),
                               .simulated_nodes = count_simulated_nodes(directory)};
    struct text option = {0};

    for (size_t i = 0; i < progress.daemons.count; i++) {
        struct daemon *daemon = &progress.daemons.all[i];

        if (!daemon->pid)
            daemon->pid = program_start(daemon->role, daemon_file(daemon, CONFIG_FILE).text,
                                        daemon_file(daemon, "log").text);
    }

    bool works = await_service(directory, &progress);

    if (given) {
        text_printf(&option, " --dir ");
        text_add_quoted(&option, directory);
    }
    if (!works)
        complain("the cluster cannot run jobs; see `muster status%s`, and the logs in %s",
                 text_string(&option), directory);
    else if (progress.missing.size)
        complain("warning: not taking part yet: %s", progress.missing.data);
    if (works && progress.simulated_nodes)
        printf("Its %zu nodes are simulated: a job gets them, but runs no program.\n",
               progress.simulated_nodes);
    if (works)
        printf("The cluster in %s is up. To use it: eval \"$(muster env%s)\"\n", directory,
               text_string(&option));
    text_free(&option);
    text_free(&progress.missing);
    free(progress.daemons.all);
    return !works;
}

static struct words nodes_of(const struct policy_file *policy)
{
    struct words all = {0}, names = {0};
    struct error error;

    for (size_t i = 0; i < policy->count; i++)
        if (policy->steps[i].kind == MUSTER_NODE && policy->steps[i].action == MUSTER_CREATE)
            words_printf(&all, "%s", policy->steps[i].name);
    if (!all.count || policy->errors)
        die(EXIT_FAILURE, "%s %s; `muster import` writes a file that will do", policy->path,
            policy->errors ? "has errors" : "creates no node");
    qsort(all.all, all.count, sizeof *all.all, by_name);
    for (size_t i = 0; i < all.count; i++) {
        if (!check_name(all.all[i], &error))
            die(EXIT_FAILURE, "%s: %s", policy->path, error.text);
        if (i == 0 || !same(all.all[i - 1], all.all[i]))
            words_printf(&names, "%s", all.all[i]);
    }
    words_free(&all);
    return names;
}

static int take_policy(const char *directory, struct policy_file *policy)
{
    struct muster *muster = connect_to(directory);
    int status = apply_policy(muster, policy, APPLY_QUIETLY);

    muster_close(muster);
    return status;
}

static int run(int argc, char **argv)
{
    struct cluster_shape shape = {.heads = 3, .nodes = 2};
    const char *given = NULL, *like = NULL;
    struct policy_file policy = {0};
    const struct flag flags[] = {
        {"dir", FLAG_TEXT, &given},
        {"heads", FLAG_NUMBER, &shape.heads, 1, 5},
        {"like", FLAG_TEXT, &like},
        {"witness", FLAG_SWITCH, &shape.witness},
        {"nodes", FLAG_NUMBER, &shape.nodes, 0, MAX_NODES},
        {"ncpus", FLAG_NUMBER, &shape.ncpus, 1, MAX_CPUS},
        {"mem", FLAG_SIZE, &shape.mem_bytes},
        {"ngpus", FLAG_NUMBER, &shape.ngpus, 0, MAX_CPUS},
        {"sockets", FLAG_NUMBER, &shape.sockets, 1, MAX_CPUS},
        {0},
    };
    bool shape_given = false;
    struct error error;

    for (int i = 1; i < argc; i++)
        shape_given |= starts_with(argv[i], "--") && !starts_with(argv[i], "--d") &&
                       !starts_with(argv[i], "--l");
    read_flags(&up_command, argc, argv, flags, 0, 0);
    if (shape.witness ? shape.heads % 2 : shape.heads == 4)
        die(EXIT_USAGE, "use 1, 2, 3 or 5 heads, or 2 or 4 and a witness");

    if (like) {
        policy = policy_file_read(like);
        shape.names = nodes_of(&policy);
    }

    struct path directory = local_directory(given);

    if (!make_directory(directory.text, geteuid() == 0 ? 0755 : 0700, &error))
        die(EXIT_FAILURE, "%s", error.text);
    local_lock(directory.text);
    if (!local_exists(directory.text)) {
        create_local_cluster(directory.text, &shape);
        warn_if_out_of_reach(directory.text);
    } else if (shape_given && !local_cluster_has_shape(directory.text, &shape)) {
        complain("warning: the cluster in %s keeps the heads and nodes that it was made with",
                 directory.text);
    }

    int status = start(directory.text, given);

    if (like && status == 0)
        status = take_policy(directory.text, &policy);
    policy_file_free(&policy);
    words_free(&shape.names);
    return status;
}

const struct subcommand up_command = {
    "up",
    "start a whole cluster on this machine",
    "usage: muster up [--dir D] [--heads 3] [--witness] [--nodes 2]\n"
    "                 [--ncpus C] [--mem SIZE] [--ngpus G] [--sockets S] [--like POLICY]\n"
    "\n"
    "Starts real daemons on loopback ports, with all their files under D, and returns once jobs "
    "can\n"
    "run. On a directory that holds a cluster, it starts whatever is not running.\n"
    "The sizes are those of each node. They are detected unless given, and may exceed the "
    "hardware.\n"
    "With --like, it has the nodes and the policy of that file. Over 32 nodes are simulated.\n"
    "D defaults to ~/.local/state/muster, and for root to /var/lib/muster-local.\n"
    "\nexample: muster up --heads 3 --nodes 4 --ncpus 8\n",
    run,
};
