#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/socket.h"
#include "base/units.h"

bool read_all(int fd, size_t max_bytes, struct text *text, struct error *error)
{
    enum {
        STEP_BYTES = 16 * 1024
    };

    for (size_t total = 0; total <= max_bytes;) {
        ssize_t count = read(fd, text_reserve(text, STEP_BYTES), STEP_BYTES);

        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return fail(error, "%m");
        text_grow(text, (size_t)count);
        if (count == 0)
            return true;
        total += (size_t)count;
    }
    return fail(error, "it is larger than the limit of %s", show_size((int64_t)max_bytes).text);
}

bool read_file(const char *path, size_t max_bytes, struct text *text, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fail(error, "cannot read %s: %m", path);

    bool ok = read_all(fd, max_bytes, text, error);

    close(fd);
    return ok || fail(error, "cannot read %s: %s", path, error->text);
}

bool write_all(int fd, struct bytes bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t count = write(fd, bytes.data + done, bytes.size - done);

        if (count < 0 && errno != EINTR)
            return false;
        done += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

static bool replace_file(const char *path, mode_t mode, struct bytes bytes, bool durably,
                         struct error *error)
{
    struct path draft = path_in(directory_of(path).text, ".draft-XXXXXX");
    int fd = mkostemp(draft.text, O_CLOEXEC);

    if (fd < 0)
        return fail(error, "cannot write %s: %m", path);

    bool ok = fchmod(fd, mode) == 0 && write_all(fd, bytes) &&
              (durably ? fsync(fd) : rename(draft.text, path)) == 0;

    if (!ok)
        error_set(error, "cannot write %s: %m", path);
    else if (durably)
        ok = rename_durably(draft.text, path, error);
    if (!ok)
        unlink(draft.text);
    close(fd);
    return ok;
}

bool write_file(const char *path, mode_t mode, struct bytes bytes, struct error *error)
{
    return replace_file(path, mode, bytes, false, error);
}

bool save_file(const char *path, mode_t mode, struct bytes bytes, struct error *error)
{
    return replace_file(path, mode, bytes, true, error);
}

bool append_durably(const char *path, mode_t mode, struct bytes bytes, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, mode);
    bool ok = (fd >= 0 && write_all(fd, bytes) && fsync(fd) == 0) ||
              fail(error, "cannot write %s: %m", path);

    if (fd >= 0)
        close(fd);
    return ok;
}

bool rename_durably(const char *from, const char *to, struct error *error)
{
    int directory = open(directory_of(to).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = directory >= 0 && rename(from, to) == 0 && fsync(directory) == 0;

    if (!ok)
        error_set(error, "cannot write %s: %m", to);
    if (directory >= 0)
        close(directory);
    return ok;
}

bool set_aside(const char *path, struct error *error)
{
    struct path aside;
    int number = 0;

    do
        snprintf(aside.text, sizeof aside.text, "%s.old.%d", path, ++number);
    while (file_exists(aside.text));
    return !file_exists(path) || rename_durably(path, aside.text, error);
}

bool make_directory(const char *path, mode_t mode, struct error *error)
{
    struct path parent = directory_of(path);

    if (!file_exists(parent.text) && !same(parent.text, path) &&
        !make_directory(parent.text, 0755, error))
        return false;
    if (mkdir(path, mode) == 0 ? chmod(path, mode) == 0 : errno == EEXIST)
        return true;
    return fail(error, "cannot make the directory %s: %m", path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 32, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

struct path path_in(const char *directory, const char *name)
{
    struct path path;
    int length = *name == '/' ? snprintf(path.text, sizeof path.text, "%s", name)
                              : snprintf(path.text, sizeof path.text, "%s/%s",
                                         same(directory, "/") ? "" : directory, name);

    if (length >= (int)sizeof path.text)
        path.text[0] = '\0';
    return path;
}

struct path path_with(const char *path, const char *suffix)
{
    struct path longer;

    if (snprintf(longer.text, sizeof longer.text, "%s%s", path, suffix) >= (int)sizeof longer.text)
        longer.text[0] = '\0';
    return longer;
}

struct path directory_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    struct path directory = {"."};

    if (slash)
        snprintf(directory.text, sizeof directory.text, "%.*s",
                 slash == path ? 1 : (int)(slash - path), path);
    return directory;
}
