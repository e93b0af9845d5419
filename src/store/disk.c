#include "store/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <lmdb.h>
#include <signal.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/log.h"

/* Address space only: the file grows as it is used. */
#define MAP_BYTES ((size_t)1 << 39)

/* What LMDB's lock file takes with the default number of readers. */
#define LOCK_BYTES 8192
#define LOCK_SUFFIX "-lock"

struct disk {
    char *path;
    MDB_env *env;
    MDB_dbi dbi;
};

struct view {
    const struct disk *disk;
    MDB_txn *txn;
    MDB_cursor *cursor;
};

void disk_damaged(const char *path, const char *symptom)
{
    die(EXIT_NEEDS_ADMIN,
        "%s is damaged (%s), so this head steps aside. Once the other heads have a leader, empty "
        "%s and start this one again: it will rejoin",
        path, symptom, directory_of(path).text);
}

static const char *suspect;

static void on_crash(int signal)
{
    disk_damaged(suspect, signal == SIGBUS ? "it is cut short" : "a page is garbled");
}

void disk_suspect(const char *path)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE};
    static struct sigaction before[COUNT(signals)];

    suspect = path;
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaction(signals[i], path ? &(struct sigaction){.sa_handler = on_crash} : &before[i],
                  path ? &before[i] : NULL);
}

static void on_assertion(MDB_env *env, const char *message)
{
    disk_damaged(((const struct disk *)mdb_env_get_userctx(env))->path, message);
}

static void check_damage(const struct disk *disk, int code)
{
    if (code == MDB_CORRUPTED || code == MDB_INVALID || code == MDB_PAGE_NOTFOUND ||
        code == MDB_VERSION_MISMATCH || code == MDB_INCOMPATIBLE)
        disk_damaged(disk->path, mdb_strerror(code));
}

/* LMDB would make its lock file sparse and map it. On a full disk that ends in SIGBUS, which looks
 * like damage. */
static int reserve_lock(const char *path)
{
    int fd = open(path_with(path, LOCK_SUFFIX).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int code = fd < 0 ? errno : posix_fallocate(fd, 0, LOCK_BYTES);

    if (fd >= 0)
        close(fd);
    return code;
}

static int open_env(struct disk *disk)
{
    MDB_txn *txn;
    int fd;
    int code;

    if ((code = reserve_lock(disk->path)) || (code = mdb_env_create(&disk->env)) ||
        (code = mdb_env_set_mapsize(disk->env, MAP_BYTES)) ||
        (code = mdb_env_set_userctx(disk->env, disk)) ||
        (code = mdb_env_set_assert(disk->env, on_assertion)) ||
        (code = mdb_env_open(disk->env, disk->path, MDB_NOSUBDIR | MDB_NOTLS, 0600)) ||
        (code = mdb_env_get_fd(disk->env, &fd)) ||
        (code = mdb_txn_begin(disk->env, NULL, MDB_RDONLY, &txn)))
        return code;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    code = mdb_dbi_open(txn, NULL, 0, &disk->dbi);
    mdb_txn_abort(txn);
    return code;
}

struct disk *disk_open(const char *path, struct error *error)
{
    struct disk *disk = NEW(struct disk);

    disk->path = copy_string(path);

    int code = open_env(disk);

    check_damage(disk, code);
    if (code)
        error_set(error, "cannot open %s: %s", path, mdb_strerror(code));
    /* LMDB does not sync the name of a file that it creates. */
    if (code || !rename_durably(path, path, error)) {
        disk_close(disk);
        return NULL;
    }
    return disk;
}

void disk_close(struct disk *disk)
{
    mdb_env_close(disk->env);
    free(disk->path);
    free(disk);
}

void disk_remove(const char *path)
{
    unlink(path);
    unlink(path_with(path, LOCK_SUFFIX).text);
}

bool disk_replace(const char *from, const char *to, struct error *error)
{
    unlink(path_with(from, LOCK_SUFFIX).text);
    return rename_durably(from, to, error);
}

static MDB_val val_of(struct bytes bytes)
{
    return (MDB_val){bytes.size, (void *)bytes.data};
}

struct writing {
    MDB_cursor *cursor; /* which finds a key quickly if it is near the last */
    int code;
};

static void write_one(void *context, void *item)
{
    struct writing *writing = context;
    const struct write *write = item;
    MDB_val key = val_of(write->key);
    MDB_val value = val_of(write->value);

    if (writing->code)
        return;
    if (write->value.data)
        writing->code = mdb_cursor_put(writing->cursor, &key, &value, 0);
    else if ((writing->code = mdb_cursor_get(writing->cursor, &key, &value, MDB_SET)) == 0)
        writing->code = mdb_cursor_del(writing->cursor, 0);
    else if (writing->code == MDB_NOTFOUND)
        writing->code = 0;
}

static int write_batch(const struct disk *disk, MDB_txn *txn, const struct tree *batch)
{
    struct writing writing;

    writing.code = mdb_cursor_open(txn, disk->dbi, &writing.cursor); /* it ends with `txn` */
    tree_visit(batch, write_one, &writing);
    return writing.code;
}

bool disk_write(struct disk *disk, const struct tree *batch, struct error *error)
{
    MDB_txn *txn = NULL;
    int code = mdb_txn_begin(disk->env, NULL, 0, &txn);

    if (!code)
        code = write_batch(disk, txn, batch);
    if (code)
        mdb_txn_abort(txn);
    else
        code = mdb_txn_commit(txn);

    /* LMDB reports a short write as EIO, and a full disk is what causes those. */
    return !code || fail(error, "cannot write %s: %s%s", disk->path, mdb_strerror(code),
                         code == EIO ? " (is the disk full?)" : "");
}

static void check_read(const struct disk *disk, int code)
{
    check_damage(disk, code);
    if (code)
        die(EXIT_NEEDS_ADMIN, "cannot read %s: %s", disk->path, mdb_strerror(code));
}

struct view *view_open(struct disk *disk)
{
    struct view *view = NEW(struct view);

    view->disk = disk;
    check_read(disk, mdb_txn_begin(disk->env, NULL, MDB_RDONLY, &view->txn));
    check_read(disk, mdb_cursor_open(view->txn, disk->dbi, &view->cursor));
    return view;
}

void view_close(struct view *view)
{
    mdb_cursor_close(view->cursor);
    mdb_txn_abort(view->txn);
    free(view);
}

bool view_seek(struct view *view, struct bytes at_least, struct pair *found)
{
    MDB_val key = val_of(at_least);
    MDB_val value;
    int code = mdb_cursor_get(view->cursor, &key, &value, MDB_SET_RANGE);

    if (code == MDB_NOTFOUND)
        return false;
    check_read(view->disk, code);
    *found = (struct pair){{key.mv_data, key.mv_size}, {value.mv_data, value.mv_size}};
    return true;
}
