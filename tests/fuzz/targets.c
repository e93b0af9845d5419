#include "fuzz/targets.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "base/words.h"
#include "cli/qmgr/directive.h"
#include "cli/qmgr/script.h"
#include "client/handle.h"
#include "dialect/pbs/paths.h"
#include "dialect/slurm/batch.h"
#include "dialect/slurm/format1.h"
#include "dialect/slurm/job_options.h"
#include "dialect/slurm/multi_prog.h"
#include "dialect/slurm/submit.h"
#include "import/pbs.h"
#include "import/slurm.h"
#include "move/move.h"
#include "replay/trace.h"
#include "wire/wire.h"

/* The linker leads the library's requests here. */
enum muster_status __wrap_exchange(struct muster *unused, Request *request);

static struct muster *muster;
static const struct submitter submitter = {"user", "login", "/work", "/home"};

enum muster_status __wrap_exchange(struct muster *unused, Request *request)
{
    (void)unused;
    try_request(request);
    return MUSTER_UNREACHABLE;
}

static struct path as_file(const struct text *input)
{
    static int fd = -1;

    if (fd < 0)
        fd = memfd_create("input", 0);
    if (ftruncate(fd, 0) < 0 || pwrite(fd, input->data, input->size, 0) < 0)
        abort();
    return path_in("/proc/self/fd", show_integer(fd).text);
}

/* The input is tried as a frame, and as the body of one, since few mutations keep a header right.
 */
static void fuzz_frames(struct text *input)
{
    struct bytes body = text_bytes(input);
    size_t size;

    if (body.size >= FRAME_HEADER_BYTES && frame_read_header(body.data, body.size, &size))
        body = (struct bytes){body.data + FRAME_HEADER_BYTES, body.size - FRAME_HEADER_BYTES};

    Message *message = WIRE_UNPACK(message, body);

    if (message && message->kind_case == MESSAGE__KIND_REQUEST)
        try_request(message->request);
    wire_free(message);
}

static void fuzz_pbs(struct text *input)
{
    struct submission submission = {&submitter};
    struct error error;

    text_to_unix(input);
    submission_set(&submission, "Job_Name", "job");
    if (submission_read_directives(&submission, input->data, &error)) {
        complete_paths(&submission, false);
        muster_submit(muster, &(struct muster_program){0}, submission.settings,
                      submission.setting_count);
    }
    submission_free(&submission);
}

static void fuzz_sbatch(struct text *input)
{
    struct findings findings = {0};
    struct options options = {job_option_table, "sbatch", &findings};
    struct batch_job batch = {0};

    text_to_unix(input);
    if (batch_job_read(&batch, input->data, &options, &submitter, "job")) {
        slurm_submit(muster, &batch.job, (struct muster_program){0}, &submitter);
        submit_in_format1(muster, &batch.job, (struct muster_program){0}, &submitter);
    }
    batch_job_free(&batch);
    findings_free(&findings);
}

static void fuzz_qmgr(struct text *input)
{
    struct script script = {input->data};
    struct directive *directives = NULL;
    struct muster_step *steps = NULL;
    size_t count = 0, step_count = 0;
    struct error error;

    for (char *text; (text = script_next(&script));) {
        struct directive one;

        if (directive_parse(&one, text, &error) && one.verb <= UNSET)
            APPEND(steps, step_count,
                   ((struct muster_step){one.verb == CREATE   ? MUSTER_CREATE
                                         : one.verb == DELETE ? MUSTER_DELETE
                                                              : MUSTER_CHANGE,
                                         one.kind, one.names.count ? one.names.all[0] : NULL,
                                         one.settings, one.setting_count}));
        APPEND(directives, count, one);
    }
    muster_apply(muster, steps, step_count);
    while (count > 0)
        directive_free(&directives[--count]);
    free(directives);
    free(steps);
}

static void fuzz_hosts(struct text *input)
{
    struct text names = {0}, list = {0};
    struct words words = {0};
    struct error error;

    if (hostlist_expand(trim(input->data), &names, &error)) {
        EACH_WORD (name, text_bytes(&names))
            words_add(&words, copy_string(name));
        hostlist_compress(&list, words.all, words.count);
    }
    words_free(&words);
    text_free(&names);
    text_free(&list);
}

static void fuzz_swf(struct text *input)
{
    struct trace trace = {0};
    struct error error;

    trace_read(as_file(input).text, 64, &trace, &error);
    trace_free(&trace);
}

static void fuzz_programs(struct text *input)
{
    StepSpec *spec = WIRE_NEW(step_spec);

    read_multi_prog(input, spec, &(struct error){0});
    wire_free(spec);
}

static void finish_import(struct old_site *site, bool is_read)
{
    if (is_read) {
        try_policy(site);
        print_policy(stdout, site, "anything");
    }
    old_site_free(site);
}

static void fuzz_slurm_conf(struct text *input)
{
    struct old_site site = {0};

    finish_import(&site, import_slurm(&site, as_file(input).text, (const char *[]){NULL},
                                      &(struct error){0}));
}

/* The input is each of the other files in turn, beside a slurm.conf that reads them all. */
static void fuzz_slurm_others(struct text *input)
{
    static const char conf[] = "TopologyPlugin=topology/tree AccountingStorageEnforce=limits "
                               "PreemptType=preempt/qos\nNodeName=n[1-4] Gres=gpu:2\n";
    static const char *const names[] = {"gres.conf", "topology.conf", "accounts"};
    char folder[] = "/tmp/muster-fuzz-XXXXXX";
    struct error error;

    if (!mkdtemp(folder) ||
        !write_file(path_in(folder, "slurm.conf").text, 0600,
                    (struct bytes){(const uint8_t *)conf, sizeof conf - 1}, &error))
        abort();
    ARRAY_EACH (name, names) {
        struct path path = path_in(folder, *name);
        struct old_site site = {0};

        write_file(path.text, 0600, text_bytes(input), &error);
        finish_import(
            &site, import_slurm(&site, path_in(folder, "slurm.conf").text,
                                (const char *[]){same(*name, "accounts") ? path.text : NULL, NULL},
                                &error));
        unlink(path.text);
    }
    remove_tree(folder);
}

/* Its three files are between form feeds. */
static void fuzz_pbs_site(struct text *input)
{
    struct old_site site = {0};
    struct path paths[3];
    char *rest = input->data;
    int fds[COUNT(paths)];

    for (size_t i = 0; i < COUNT(paths); i++) {
        const char *part = rest ? strsep(&rest, "\f") : "";

        write_all(fds[i] = memfd_create("input", 0),
                  (struct bytes){(const uint8_t *)part, strlen(part)});
        paths[i] = path_in("/proc/self/fd", show_integer(fds[i]).text);
    }
    finish_import(&site,
                  import_pbs(&site, (struct pbs_files){paths[0].text, paths[1].text, paths[2].text},
                             &(struct error){0}));
    ARRAY_EACH (fd, fds)
        close(*fd);
}

static void fuzz_listings(struct text *input)
{
    MoveRound *rounds[] = {read_qstat(input->data, &(struct error){""}), NULL};

    rounds[1] = read_squeue(input->data, "|", input->size % 2);
    ARRAY_EACH (round, rounds) {
        if (*round)
            keep_dependents_together(*round);
        wire_free(*round);
    }
}

static const struct target {
    const char *name;
    void (*feed)(struct text *input);
} targets[] = {{"frames", fuzz_frames},
               {"pbs", fuzz_pbs},
               {"sbatch", fuzz_sbatch},
               {"qmgr", fuzz_qmgr},
               {"hosts", fuzz_hosts},
               {"swf", fuzz_swf},
               {"programs", fuzz_programs},
               {"slurm-conf", fuzz_slurm_conf},
               {"slurm-others", fuzz_slurm_others},
               {"pbs-site", fuzz_pbs_site},
               {"listings", fuzz_listings}};

static const struct target *chosen_target(void)
{
    ARRAY_EACH (target, targets)
        if (getenv("TARGET") && same(target->name, getenv("TARGET")))
            return target;
    fputs("set TARGET to the name of a folder in tests/fuzz/seeds\n", stderr);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct target *target;
    static struct text input;

    if (!target) {
        target = chosen_target();
        muster = must(muster_open("none"));
    }
    text_reserve(&input, size); /* as a file that is read has, even if it is empty */
    text_add(&input, data, size);
    target->feed(&input);
    text_free(&input);
    return 0;
}
