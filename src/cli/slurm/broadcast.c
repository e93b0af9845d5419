#include "cli/slurm/broadcast.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/slurm/console.h"
#include "cli/slurm/slurm.h"
#include "dialect/slurm/spelling.h"

void broadcast_file(const char *job, const char *source, const char *destination, bool replaces,
                    bool keeps_times)
{
    int fd = open(source, O_RDONLY | O_CLOEXEC);
    StepSpec *spec = WIRE_NEW(step_spec);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        fatal(EXIT_FAILURE, "Can't open `%s`: %m", source);
    if (!S_ISREG(status.st_mode))
        fatal(EXIT_FAILURE, "%s is not a plain file; pack a folder with tar first", source);
    for (int64_t component = 0; component < number_in("SLURM_HET_SIZE", 1); component++) {
        StepWish *wish = WIRE_NEW(step_wish);

        wish->component = component;
        wish->per_node = 1;
        wish->overlaps = true;
        APPEND(spec->wishes, spec->n_wishes, wish);
    }
    spec->file = WIRE_NEW(broadcast_file);
    wire_set(&spec->file->path, destination);
    spec->file->mode = status.st_mode;
    spec->file->size = status.st_size;
    spec->file->replaces = replaces;
    spec->file->accessed_s = keeps_times ? status.st_atime : 0;
    spec->file->modified_s = keeps_times ? status.st_mtime : 0;

    int exit_status = run_console(&(struct console_settings){job, spec, fd});

    wire_free(spec);
    close(fd);
    if (exit_status == NO_STEPS_THERE)
        fatal(EXIT_FAILURE, "job %s is not running, or has a node of release 0.1.0",
              slurm_id(job).text);
    if (exit_status)
        exit(exit_status);
}

static struct path find_program(const char *name)
{
    char *folders = copy_string(getenv("PATH") && !strchr(name, '/') ? getenv("PATH") : "");
    struct path path = path_in(this_submitter()->directory, name);

    for (char *rest = folders, *folder;
         access(path.text, X_OK) < 0 && (folder = strsep(&rest, ":")) && *folder;)
        path = path_in(folder, name);
    free(folders);
    return path;
}

char *broadcast_program(const char *job, const char *program, const char *destination)
{
    struct path path = path_in(this_submitter()->directory, destination);
    bool is_folder = !*destination || destination[strlen(destination) - 1] == '/';
    char *copy =
        is_folder ? format_string("%s/slurm_bcast_%s.%d", path.text, slurm_id(job).text, getpid())
                  : copy_string(path.text);

    broadcast_file(job, find_program(program).text, copy, true, false);
    return copy;
}
