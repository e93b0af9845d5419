/* disk.c - simulated files. Each write makes a new version, so a view is just a version. Only what
 * disk_write() has returned from survives a crash, since the store's memory goes with its daemon.
 */
#include <stdio.h>

#include "base/file.h"
#include "sim/sim.h"

enum {
    MAX_FILES = 64
};

struct view {
    unsigned users;
    size_t count;
    struct pair pairs[];
};

struct disk {
    char path[96]; /* empty if the slot is free */
    struct view *version;
};

static struct disk files[MAX_FILES];

static struct disk *find_file(const char *path)
{
    ARRAY_EACH (file, files)
        if (same(file->path, path))
            return file;
    return NULL;
}

static struct view *new_version(size_t capacity)
{
    struct view *version = must(malloc(sizeof *version + capacity * sizeof *version->pairs));

    *version = (struct view){.users = 1};
    return version;
}

struct disk *disk_open(const char *path, struct error *error)
{
    struct disk *disk = find_file(path);

    (void)error;
    if (!disk) {
        disk = must(find_file(""));
        snprintf(disk->path, sizeof disk->path, "%s", path);
        disk->version = new_version(0);
    }
    return disk;
}

void disk_close(struct disk *disk)
{
    (void)disk;
}

void disk_remove(const char *path)
{
    ARRAY_EACH (file, files)
        if (starts_with(file->path, path))
            file->path[0] = '\0';
}

bool disk_replace(const char *from, const char *to, struct error *error)
{
    (void)error;
    disk_remove(to);
    ARRAY_EACH (file, files) {
        struct disk old = *file;

        if (starts_with(old.path, from))
            snprintf(file->path, sizeof file->path, "%s%s", to, old.path + strlen(from));
    }
    return true;
}

static struct bytes keep(struct bytes bytes)
{
    return (struct bytes){memcpy(must(malloc(bytes.size)), bytes.data, bytes.size), bytes.size};
}

bool disk_write(struct disk *disk, const struct tree *batch, struct error *error)
{
    sim.current->write_failed |= sim.current->disk_full;
    if (sim.current->disk_full)
        return fail(error, "the disk is full");

    struct view *old = disk->version;
    struct view *fresh = new_version(old->count + tree_count(batch));
    size_t next = 0;

    TREE_EACH (const struct write, write, batch) {
        for (int order;
             next < old->count && (order = bytes_compare(old->pairs[next].key, write->key)) <= 0;
             next++)
            if (order < 0)
                fresh->pairs[fresh->count++] = old->pairs[next];
        if (write->value.data)
            fresh->pairs[fresh->count++] = (struct pair){keep(write->key), keep(write->value)};
    }
    while (next < old->count)
        fresh->pairs[fresh->count++] = old->pairs[next++];
    disk->version = fresh;
    view_close(old);
    return true;
}

struct view *view_open(struct disk *disk)
{
    disk->version->users++;
    return disk->version;
}

void view_close(struct view *view)
{
    if (--view->users == 0)
        free(view);
}

bool view_seek(struct view *view, struct bytes at_least, struct pair *found)
{
    size_t low = 0;

    for (size_t high = view->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (bytes_compare(view->pairs[middle].key, at_least) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < view->count)
        *found = view->pairs[low];
    return low < view->count;
}

void disk_suspect(const char *path)
{
    (void)path;
}

void disk_damaged(const char *path, const char *symptom)
{
    violation("%s is taken for damaged: %s", path, symptom);
}

void wipe_disk(const struct box *box)
{
    disk_remove(path_in(path_in("/", box->identity.name).text, "").text);
}

/* The product's few calls on directories. The linker's --wrap sends them here. */
__typeof__(make_directory) __wrap_make_directory;
__typeof__(file_exists) __wrap_file_exists;
__typeof__(remove_tree) __wrap_remove_tree;
__typeof__(rename_durably) __wrap_rename_durably;

bool __wrap_make_directory(const char *path, mode_t mode, struct error *error)
{
    (void)path, (void)mode, (void)error;
    return true;
}

bool __wrap_file_exists(const char *path)
{
    return find_file(path);
}

void __wrap_remove_tree(const char *path)
{
    if (strstr(path, ".backup"))
        text_clear(&sim.current->backup_draft);
    disk_remove(path_in(path, "").text);
}

bool __wrap_rename_durably(const char *from, const char *to, struct error *error)
{
    if (strstr(to, ".backup"))
        check_backup_draft(to);
    return disk_replace(path_in(from, "").text, path_in(to, "").text, error);
}
