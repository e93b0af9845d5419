/* enroll.c - make bundles for new hosts, or new certificates for old ones. */
#include <stdio.h>

#include "base/address.h"
#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/log.h"
#include "cli/muster/bundle.h"
#include "cli/muster/command.h"
#include "cli/muster/create.h"
#include "cli/muster/local.h"

struct enrolling {
    struct enrollment enrollment;
    const char *address;
    struct path directory; /* of the local cluster, or for the bundles */
    struct authority *authority;
    HeadRecord *heads[MAX_HEADS + 1];
    size_t head_count;
};

static void add_head(struct enrolling *enrolling, const char *name, const char *address,
                     bool witness)
{
    if (enrolling->head_count < MAX_HEADS)
        enrolling->heads[enrolling->head_count++] = new_head(name, address, witness);
}

static void note_head(void *enrolling, const struct muster_object *head)
{
    if (head->kind == MUSTER_HEAD)
        add_head(enrolling, head->name, muster_get(head, "address")->text,
                 muster_get(head, "witness")->number);
}

/* The running cluster knows best who the heads are. If it does not run, the configuration must do.
 */
static void list_heads(struct enrolling *enrolling, const char *config_path)
{
    struct config config;
    struct error error;

    if (!config_load(&config, config_path, &error))
        die(EXIT_FAILURE, "%s", error.text);

    struct muster *muster = must(muster_open(config.socket));

    muster_set_timeout(muster, 2);
    if (muster_survey(muster, note_head, enrolling) != MUSTER_OK)
        for (size_t i = 0; i < config.head_count; i++)
            add_head(enrolling, config.heads[i]->name, config.heads[i]->address,
                     config.heads[i]->witness);
    muster_close(muster);
    config_free(&config);
}

/* A head's configuration lists that head too. */
static struct text sections_for(struct enrolling *enrolling, const char *name)
{
    const struct enrollment *enrollment = &enrolling->enrollment;
    const HeadRecord *listed = find_head(enrolling->heads, enrolling->head_count, name);
    bool witness = enrollment->role == ROLE_WITNESS;
    HeadRecord *heads[MAX_HEADS + 1];
    HeadRecord *self = NULL;
    struct text sections = {0};
    size_t count = 0;

    if (listed && (!role_speaks_raft(enrollment->role) || listed->witness != witness))
        die(EXIT_FAILURE, "%s is a %s; use that role, or remove it first", name,
            listed->witness ? "witness" : "head");
    if (enrolling->address || listed)
        self = new_head(name, enrolling->address ? enrolling->address : listed->address, witness);
    else if (role_speaks_raft(enrollment->role))
        self = enrollment->local
                   ? new_local_head(name, witness, enrolling->heads, enrolling->head_count)
                   : new_head(name, name, witness);

    if (self)
        heads[count++] = self;
    for (size_t i = 0; i < enrolling->head_count && count < MAX_HEADS; i++)
        if (enrolling->heads[i] != listed)
            heads[count++] = enrolling->heads[i];
    config_print_heads(&sections, heads, count);
    wire_free(self);
    return sections;
}

static void enroll(struct enrolling *enrolling, const char *name)
{
    struct text sections = sections_for(enrolling, name);
    struct error error;

    enrolling->enrollment.name = name;
    enrolling->enrollment.sections = sections.data;

    struct text bundle = bundle_make(enrolling->authority, &enrolling->enrollment);
    char *file = format_string(enrolling->enrollment.local ? "%s/" CONFIG_FILE : "%s.bundle", name);
    struct path path = path_in(enrolling->directory.text, file);

    if (!enrolling->enrollment.local) {
        if (!save_file(path.text, 0600, text_bytes(&bundle), &error))
            die(EXIT_FAILURE, "%s", error.text);
        puts(path.text);
    } else if (bundle_install(&bundle, path.text, &(struct identity){0})) {
        printf("%s has a new certificate.\n", name);
    } else {
        printf("%s is enrolled, and `muster up` will start it.\n", name);
    }
    text_free(&bundle);
    text_free(&sections);
    free(file);
}

static int run(int argc, char **argv)
{
    struct enrolling enrolling = {.enrollment.days = DEFAULT_CERTIFICATE_DAYS};
    const char *role = NULL, *config = NULL, *directory = NULL, *out = NULL;
    const struct flag flags[] = {
        {"role", FLAG_TEXT, &role},
        {"address", FLAG_TEXT, &enrolling.address},
        {"out", FLAG_TEXT, &out},
        {"days", FLAG_NUMBER, &enrolling.enrollment.days, 1, 36500},
        {"config", FLAG_TEXT, &config},
        {"dir", FLAG_TEXT, &directory},
        {0},
    };
    struct text names = {0};
    struct error error;

    for (char **list = read_flags(&enroll_command, argc, argv, flags, 1, argc); *list; list++)
        if (!hostlist_expand(*list, &names, &error))
            die(EXIT_USAGE, "%s", error.text);
    if (!role || !role_parse(role, &enrolling.enrollment.role))
        die(EXIT_USAGE, "say what the host is to be: --role head, witness, login or node");
    if (enrolling.address && (!role_speaks_raft(enrolling.enrollment.role) ||
                              strlen(text_string(&names)) + 1 < names.size))
        die(EXIT_USAGE, "--address is for one head or witness; other hosts are never called");
    if (enrolling.address && !address_parse(enrolling.address, &(struct address){0}, &error))
        die(EXIT_USAGE, "%s", error.text);

    struct target_cluster site = find_site(config, directory);

    enrolling.authority = open_authority(site.authority.text);
    enrolling.enrollment.local = site.local && !out;
    enrolling.directory = site.directory;
    if (!enrolling.enrollment.local) {
        snprintf(enrolling.directory.text, sizeof enrolling.directory.text, "%s", out ? out : ".");
        if (!make_directory(enrolling.directory.text, 0700, &error))
            die(EXIT_FAILURE, "%s", error.text);
    }
    list_heads(&enrolling, site.config.text);
    EACH_WORD (name, text_bytes(&names))
        enroll(&enrolling, name);

    for (size_t i = 0; i < enrolling.head_count; i++)
        wire_free(enrolling.heads[i]);
    authority_free(enrolling.authority);
    text_free(&names);
    return 0;
}

const struct subcommand enroll_command = {
    "enroll",
    "make the bundle with which a host joins, or renews its certificate",
    "usage: muster enroll NAME... --role head|witness|login|node [--address HOST[:PORT]]\n"
    "                     [--days 1825] [--out DIRECTORY] [--config FILE | --dir D]\n"
    "\n"
    "Writes NAME.bundle for each host. Copy it there, run `muster join` on it, and delete it: it "
    "holds\n"
    "the host's key. A name may be a range, such as 'n[001-200]'. A head's address defaults to "
    "its\n"
    "name. In a local cluster, the bundle is put in place at once.\n"
    "\nexample: muster enroll 'n[001-200]' --role node --out bundles\n",
    run,
};
