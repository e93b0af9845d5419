/* script_piece.h - a large script goes through the log in pieces, just ahead of its submission, so
 * that no head copies it more than twice in one turn of its loop. */
#pragma once

#include "model/state/outcome.h"
#include "model/state/state.h"

enum {
    SCRIPT_PIECE_BYTES = 1 << 20
};

/* Piece 0 drops what a deposed leader has left of another script. */
struct outcome keep_script_piece(struct state *state, const ScriptPiece *piece);

/* Removes the pieces that are kept, and returns them joined. The caller frees the result. */
struct text take_script_pieces(struct state *state);
