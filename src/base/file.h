/* file.h - whole files and directories, read and written at once. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* Adds the rest of `fd`, or the whole file at `path`, to `text`. Fails past `max_bytes`. */
bool read_all(int fd, size_t max_bytes, struct text *text, struct error *error);
bool read_file(const char *path, size_t max_bytes, struct text *text, struct error *error);

/* Leaves errno set on failure. */
bool write_all(int fd, struct bytes bytes);

/* Replaces the file in one step, so that no reader sees a part of it. write_file() survives the
 * death of any process; save_file() survives a loss of power too. */
bool write_file(const char *path, mode_t mode, struct bytes bytes, struct error *error);
bool save_file(const char *path, mode_t mode, struct bytes bytes, struct error *error);

/* Adds to the end of the file, which it makes if need be, and syncs it. */
bool append_durably(const char *path, mode_t mode, struct bytes bytes, struct error *error);

/* rename(), made to survive a loss of power. */
bool rename_durably(const char *from, const char *to, struct error *error);

/* Renames what is at `path`, if anything, to the first free "PATH.old.N". */
bool set_aside(const char *path, struct error *error);

/* Gives a new directory exactly `mode`, and new parents 0755. Leaves an existing one alone. */
bool make_directory(const char *path, mode_t mode, struct error *error);

/* Removes as much as it can, following no link and entering no other file system. */
void remove_tree(const char *path);

bool file_exists(const char *path);

/* A path by value, so that `path_in(directory, name).text` can be an argument. */
struct path {
    char text[4096];
};

/* An absolute `name` stands for itself. A path that is too long comes out empty. */
struct path path_in(const char *directory, const char *name);
struct path path_with(const char *path, const char *suffix);
struct path directory_of(const char *path);
