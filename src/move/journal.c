/* journal.c - the files that let a move go on after it was killed.
 *
 * round   a MoveRound, replaced at each stage
 * made    "OLD NEW." for each of its jobs that has been made
 * moved   "FROM OLD TO NEW" for each job of all rounds that are over, for people */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "base/log.h"
#include "move/move.h"
#include "wire/wire.h"

static void require_file(bool ok, const struct error *error)
{
    if (!ok)
        die(EXIT_FAILURE, "%s; mend that, or name another --journal", error->text);
}

void journal_open(const struct site_move *move)
{
    struct error error;

    require_file(make_directory(move->journal.text, 0700, &error), &error);

    int lock = open(move->journal.text, O_RDONLY | O_DIRECTORY); /* which the commands inherit */

    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0)
        complain("waiting for another run of this command to end");
    if (lock < 0 || flock(lock, LOCK_EX) < 0)
        die(EXIT_FAILURE, "cannot lock %s: %m", move->journal.text);
}

/* A line that was cut short lacks its full stop, and does not count. */
static void load_new_ids(const struct site_move *move, MoveRound *round)
{
    struct path path = path_in(move->journal.text, "made");
    struct job_index index = index_jobs(round);
    struct text lines = {0};
    struct error error;

    require_file(!file_exists(path.text) || read_file(path.text, SIZE_MAX, &lines, &error), &error);
    for (char *rest = lines.data, *line; (line = strsep(&rest, "\n"));) {
        MovedJob *job = job_with_id(index, strsep(&line, " "));
        const char *new_id = strsep(&line, ".");

        if (job && line)
            wire_set(&job->new_id, new_id);
    }
    text_free(&lines);
    free(index.jobs);
}

MoveRound *journal_load(const struct site_move *move)
{
    struct path path = path_in(move->journal.text, "round");
    struct text packed = {0};
    struct error error;

    if (!file_exists(path.text))
        return NULL;
    require_file(read_file(path.text, SIZE_MAX, &packed, &error), &error);

    MoveRound *round = WIRE_UNPACK(move_round, text_bytes(&packed));

    if (!round)
        die(EXIT_FAILURE,
            "%s is damaged; compare the held jobs of both schedulers, and then delete it",
            path.text);
    if (round->stage == MOVE_ROUND__STAGE__MAKING)
        load_new_ids(move, round);
    text_free(&packed);
    return round;
}

void journal_save(const struct site_move *move, const MoveRound *round)
{
    struct text packed = {0};
    struct error error;

    if (round->stage == MOVE_ROUND__STAGE__HOLDING)
        require_file(
            save_file(path_in(move->journal.text, "made").text, 0600, text_bytes(&packed), &error),
            &error);
    wire_pack(round, &packed);
    require_file(
        save_file(path_in(move->journal.text, "round").text, 0600, text_bytes(&packed), &error),
        &error);
    text_free(&packed);
}

static void append(const struct site_move *move, const char *file, struct text *lines)
{
    struct error error;

    require_file(
        append_durably(path_in(move->journal.text, file).text, 0600, text_bytes(lines), &error),
        &error);
    text_free(lines);
}

void journal_note_made(const struct site_move *move, const MovedJob *job)
{
    struct text line = {0};

    text_printf(&line, "\n%s %s.", job->id, job->new_id);
    append(move, "made", &line);
}

void journal_close_round(const struct site_move *move, const MoveRound *round)
{
    struct path path = path_in(move->journal.text, "round");
    struct text lines = {0};
    struct error error;

    EACH_MOVED_JOB (job, round)
        if (round->stage == MOVE_ROUND__STAGE__RELEASING)
            text_printf(&lines, "%s %s %s %s\n", move->from->name, job->id, move->to->name,
                        job->new_id);
    append(move, "moved", &lines);
    require_file(rename_durably(path.text, path_with(path.text, ".over").text, &error), &error);
}
