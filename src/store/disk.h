/* disk.h - one LMDB file, as an ordered map that is read through views and written in batches. */
#pragma once

#include "base/error.h"
#include "base/tree.h"
#include "model/state/records.h"

/* One change of a batch. */
struct write {
    struct bytes key;
    struct bytes value; /* with no data, the key is erased */
    struct tree_link link;

    /* For the store. */
    struct write *next; /* with a like hash, and older */
    uint64_t hash;
    uint64_t flush; /* that it is for */
};

/* Creates the file if it is not there. */
struct disk *disk_open(const char *path, struct error *error);
void disk_close(struct disk *disk);

/* These two are for files that are not open. */
void disk_remove(const char *path);
bool disk_replace(const char *from, const char *to, struct error *error);

/* Writes the whole batch or none of it, and syncs. It blocks, and may run on another thread than
 * the views do. */
bool disk_write(struct disk *disk, const struct tree *batch, struct error *error);

/* What the file holds at this moment, whatever is written later. While a view is open the file
 * cannot reuse space, so none should stay open for long. */
struct view *view_open(struct disk *disk);
void view_close(struct view *view);

/* The pair lasts as long as the view. */
bool view_seek(struct view *view, struct bytes at_least, struct pair *found);

/* LMDB trusts its own pages, and crashes on damaged ones. Between a call with a path and one with
 * NULL, such a crash counts as damage to that file. */
void disk_suspect(const char *path);

/* Ends the program, and tells the admin what to do. */
__attribute__((noreturn)) void disk_damaged(const char *path, const char *symptom);
