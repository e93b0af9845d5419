#include "cli/slurm/console.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/command/step_caller.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/task_news.h"
#include "dialect/slurm/spelling.h"
#include "step/file_names.h"
#include "step/labels.h"
#include "step/messages.h"

enum {
    SECOND_INTERRUPT_MS = 1000,
    QUIET_MS = 2000, /* longer than a failover, so that users do not hear of one */
};

struct step_console {
    const struct console_settings *settings;
    struct step_caller caller;
    struct channel *root;
    struct task_news news;

    int input, outputs[2];
    char *shared_files[2]; /* the patterns of those that we write ourselves, or NULL */
    size_t untaken_bytes;  /* of input */
    struct termios terminal;
    bool has_terminal;

    int64_t began_ms, interrupted_ms, give_up_ms;
    bool has_told_of_wait, has_told_of_trouble, is_stopping;
    StepRecord__End end;
    bool has_failed; /* whatever its tasks say */
    int own_status;  /* if we leave before the step has ended */
};

static void send_to_step(const struct step_console *console, const StepMessage *message)
{
    step_message_add(&console->root->unsent, message);
}

static void stop(struct step_console *console, bool at_once)
{
    StepStop stop = STEP_STOP__INIT;

    stop.end = STEP_RECORD__END__CANCELLED;
    stop.at_once = at_once;
    console->is_stopping = true;
    send_to_step(console, &STEP_MESSAGE(STOP, stop, &stop));
}

static TerminalSize terminal_size(void)
{
    struct winsize window = {24, 80};
    TerminalSize size = TERMINAL_SIZE__INIT;

    ioctl(STDIN_FILENO, TIOCGWINSZ, &window);
    size.rows = window.ws_row;
    size.columns = window.ws_col;
    return size;
}

/* As in Slurm, one Ctrl-C asks how the tasks stand, and a second ends them. */
static void interrupt(struct step_console *console)
{
    bool is_second =
        console->interrupted_ms && monotonic_ms() - console->interrupted_ms < SECOND_INTERRUPT_MS;

    console->interrupted_ms = monotonic_ms();
    if (!is_second && !console->settings->passes_interrupts) {
        complain("interrupt (one more within 1 sec to abort)");
        news_tell_states(&console->news);
        return;
    }
    if (is_second && console->settings->passes_interrupts)
        complain("forcing job termination");
    else
        complain("sending Ctrl-C to StepId=%s", news_step_id(&console->news).text);
    send_to_step(console, &STEP_MESSAGE(SIGNAL, signal, SIGINT));
    if (is_second)
        stop(console, console->is_stopping || console->settings->passes_interrupts);
}

static void take_signal(void *context)
{
    struct step_console *console = context;
    struct signalfd_siginfo signal;
    TerminalSize size = terminal_size();

    if (read(console->caller.signals, &signal, sizeof signal) <= 0)
        return;
    if (signal.ssi_signo == SIGWINCH) {
        if (console->has_terminal)
            send_to_step(console, &STEP_MESSAGE(RESIZE, resize, &size));
    } else if (console->root->waits || !console->root->is_heard ||
               console->settings->spec->attaches || console->settings->spec->file) {
        console->own_status = shell_status(BY_SIGNAL + signal.ssi_signo);
    } else if (signal.ssi_int == TO_ALL_DESCENDANTS) {
        return; /* the tasks have it already */
    } else if (signal.ssi_signo == SIGINT && console->news.layout) {
        interrupt(console);
    } else {
        send_to_step(console, &STEP_MESSAGE(SIGNAL, signal,
                                            console->has_terminal ? SIGHUP : signal.ssi_signo));
    }
}

static void take_input(void *context)
{
    static uint8_t buffer[256 << 10];
    struct step_console *console = context;
    ssize_t count = read(console->input, buffer, sizeof buffer);
    ProtobufCBinaryData input = {(size_t)MAX(count, 0), buffer};

    console->untaken_bytes += input.len;
    if (count <= 0)
        console->input = -1;
    if (count > 0 || !console->settings->spec->attaches)
        send_to_step(console, &STEP_MESSAGE(INPUT, input, input));
}

/* A file that all tasks share is ours to write, so that their lines do not collide. */
static void keep_shared_files(struct step_console *console, StepSpec *spec)
{
    char **patterns[] = {&spec->output, &spec->error};

    for (size_t i = 0; i < COUNT(patterns); i++) {
        const char *pattern = *patterns[i];

        if (!*pattern || names_one_task(pattern) || is_file_of_task(pattern) ||
            is_file_of_node(pattern))
            continue;
        console->shared_files[i] = copy_string(pattern);
        wire_set(patterns[i], "");
    }
}

static int open_shared_file(const StepSpec *spec, const char *pattern)
{
    char *name = step_file_path(pattern);
    struct path path = path_in(spec->directory, name);
    bool empties = !spec->appends && !getenv("SLURM_RESTART_COUNT");
    int fd =
        open(path.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (empties ? O_TRUNC : 0), 0666);

    if (fd < 0)
        fatal(EXIT_FAILURE, "Could not open output file %s: %m", path.text);
    free(name);
    return fd;
}

static void begin(struct step_console *console, const StepLaunch *layout)
{
    const struct console_settings *settings = console->settings;
    char *const *files = console->shared_files;

    news_begin(&console->news, layout);
    setenv("SLURM_JOB_ID", layout->job, true);
    set_number("SLURM_STEP_ID", layout->number);
    if (files[0])
        console->outputs[0] = open_shared_file(settings->spec, files[0]);
    if (files[1])
        console->outputs[1] = files[0] && same(files[0], files[1])
                                  ? console->outputs[0]
                                  : open_shared_file(settings->spec, files[1]);
    if (console->has_told_of_wait)
        complain("Step created for job %s", layout->job);
    if (settings->is_verbose)
        news_tell_launch(&console->news);
    if (settings->shows_only_layout) {
        news_print_layout(&console->news);
        exit(EXIT_SUCCESS);
    }
    console->has_terminal =
        layout->spec->terminal && tcgetattr(STDIN_FILENO, &console->terminal) == 0;

    struct termios raw = console->terminal;

    cfmakeraw(&raw);
    if (console->has_terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

static void print_output(const struct step_console *console, const TaskOutput *output)
{
    int64_t only = console->settings->only_ranks[output->stream == STDERR_FILENO];
    int fd = console->outputs[output->stream == STDERR_FILENO];

    if (only && only != output->rank + 1)
        return;
    if (console->settings->spec->is_labelled)
        write_labelled(fd, output, console->news.ranks.count);
    else
        write_all(fd, bytes_of(output->data));
}

static void note_end(struct step_console *console, const TaskEnd *end)
{
    const struct console_settings *settings = console->settings;

    news_note_end(&console->news, end);
    if (settings->wait_s && !console->give_up_ms && !console->is_stopping)
        console->give_up_ms = monotonic_ms() + 1000 * settings->wait_s;
    if (!end->exit_status || !settings->kills_on_failure || console->is_stopping ||
        console->news.ranks.count == 1)
        return;
    news_tell_failures(&console->news);
    complain("Terminating StepId=%s", news_step_id(&console->news).text);
    stop(console, false);
}

static void take_message(void *context, const StepMessage *message)
{
    struct step_console *console = context;

    if (message->kind_case == STEP_MESSAGE__KIND_BEGUN && !console->news.layout &&
        message->begun->spec) {
        begin(console, message->begun);
    } else if (message->kind_case == STEP_MESSAGE__KIND_OUTPUT) {
        print_output(console, message->output);
    } else if (message->kind_case == STEP_MESSAGE__KIND_TASK_END && console->news.layout) {
        note_end(console, message->task_end);
    } else if (message->kind_case == STEP_MESSAGE__KIND_INPUT_TAKEN) {
        console->untaken_bytes -= MIN(console->untaken_bytes, message->input_taken);
    } else if (message->kind_case == STEP_MESSAGE__KIND_NOTICE) {
        write_all(console->outputs[1],
                  (struct bytes){(uint8_t *)message->notice, strlen(message->notice)});
    } else if (message->kind_case == STEP_MESSAGE__KIND_STOP) {
        console->end = message->stop->end;
        console->has_failed = *message->stop->reason;
        console->is_stopping = true;
        if (!console->settings->is_quiet && !console->settings->spec->file)
            complain("Job step aborted: Waiting for job step to finish.");
    } else if (message->kind_case == STEP_MESSAGE__KIND_ALL_BEGUN &&
               console->settings->is_verbose) {
        complain("all %u tasks have started", console->news.ranks.count);
    }
}

static void mind_clocks(struct step_console *console, struct readiness *turn)
{
    const struct console_settings *settings = console->settings;
    int64_t now_ms = monotonic_ms(), impatient_ms = console->began_ms + 1000 * settings->patience_s;
    const struct channel *root = console->root;

    if (root->waits && settings->patience_s && now_ms >= impatient_ms)
        fatal((int)number_in("SLURM_EXIT_IMMEDIATE", EXIT_FAILURE),
              "Unable to create step: Requested nodes are busy");
    if (root->waits && !console->has_told_of_wait && !settings->is_quiet &&
        now_ms >= console->began_ms + QUIET_MS) {
        complain("Job %s step creation temporarily disabled, retrying (Requested nodes are busy)",
                 slurm_id(settings->job).text);
        console->has_told_of_wait = true;
    }
    if (!root->is_heard && !console->has_told_of_trouble &&
        *console->caller.channels.trouble.text && now_ms >= console->began_ms + QUIET_MS) {
        complain("waiting: %s", console->caller.channels.trouble.text);
        console->has_told_of_trouble = true;
    }
    if (console->give_up_ms && now_ms >= console->give_up_ms && !console->is_stopping) {
        complain("First task exited %ds ago", (int)settings->wait_s);
        news_tell_states(&console->news);
        stop(console, true);
    }
    wake_by(turn, root->waits && settings->patience_s ? impatient_ms : 0);
    wake_by(turn, now_ms < console->began_ms + QUIET_MS ? console->began_ms + QUIET_MS : 0);
    wake_by(turn, console->is_stopping ? 0 : console->give_up_ms);
}

static void turn_once(struct step_console *console)
{
    struct channel *root = console->root;
    bool reads = console->news.layout && console->untaken_bytes < INPUT_WINDOW_BYTES;
    struct readiness turn = {0};

    mind_clocks(console, &turn);
    channels_prepare(&console->caller.channels, &turn);
    when_ready(&turn, console->caller.signals, POLLIN, take_signal, console);
    when_ready(&turn, reads ? console->input : -1, POLLIN, take_input, console);
    wake_by(&turn, root->is_over ? monotonic_ms() : 0);
    take_turn(&turn);
    step_messages_take(&root->received, take_message, console);
    write_all(STDERR_FILENO, text_bytes(&root->complaints));
    text_free(&root->complaints);
    if (console->settings->spec->file || console->has_terminal)
        console->news.untold_count = 0;
    news_tell_failures(&console->news);
}

static int verdict_of(const struct step_console *console)
{
    const struct channel *root = console->root;

    if (console->own_status)
        return console->own_status;
    if (root->status && console->news.layout && console->news.ended == console->news.ranks.count)
        return console->news.worst; /* the job has ended just after them */
    if (root->status == STATUS__BAD_STATE && !root->is_heard)
        return NO_STEPS_THERE;
    if (root->status && !root->is_heard)
        complain("error: Unable to %s job %s: %s",
                 console->settings->spec->attaches ? "attach to" : "create step for",
                 slurm_id(console->settings->job).text, root->refusal);
    else if (root->status)
        complain("error: %s", root->refusal);
    if (root->status || console->end == STEP_RECORD__END__OUT_OF_MEMORY)
        return (int)number_in("SLURM_EXIT_ERROR", EXIT_FAILURE);
    return MAX(MAX(console->news.worst, shell_status(root->exit_status)), console->has_failed);
}

int run_console(const struct console_settings *settings)
{
    struct step_console console = {settings,
                                   .input = settings->input,
                                   {STDOUT_FILENO, STDERR_FILENO},
                                   .began_ms = monotonic_ms()};

    if (settings->spec->terminal)
        *settings->spec->terminal = terminal_size();
    keep_shared_files(&console, settings->spec);
    step_caller_start(&console.caller, settings->job, settings->spec);
    console.root = console.caller.root;
    while (!console.root->is_over && !console.own_status)
        turn_once(&console);
    if (console.has_terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &console.terminal);

    int status = verdict_of(&console);

    step_caller_end(&console.caller);
    ARRAY_EACH (file, console.shared_files)
        free(*file);
    news_free(&console.news);
    return status;
}
