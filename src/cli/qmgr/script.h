/* script.h - text in qmgr's language: its directives one by one, or a whole file as steps. */
#pragma once

#include "cli/qmgr/directive.h"

/* Zeroed but for `rest`, it is at the start. It cuts the text to pieces. */
struct script {
    char *rest;
    char *rest_of_line;
    size_t lines;
    size_t line; /* where the last directive began */
};

/* The text of the next directive, without its comment, or NULL at the end. */
char *script_next(struct script *script);

/* Reads the file, or for "-" standard input, as a script's text. */
bool script_read(const char *path, struct text *text, struct error *error);

struct policy_file {
    const char *path;
    struct muster_step *steps;
    size_t *lines; /* of each step */
    size_t count;
    size_t errors; /* directives that make no sense, each of which has been complained of */
    struct directive *directives; /* that the steps point into */
    size_t directive_count;
};

/* Ends the program if the file cannot be read. */
struct policy_file policy_file_read(const char *path);
void policy_file_free(struct policy_file *file);

/* "PROGRAM: FILE, line N: TEXT" */
void policy_file_complain(const struct policy_file *file, size_t line, const char *prefix,
                          const char *text);
