#include "model/verbs/script_piece.h"
#include "wire/frame.h"

static void drop_pieces(struct state *state)
{
    struct key cursor = key_on(SHELF_SCRIPT_PIECES);

    while (records_next(state->records, &cursor, NULL))
        records_erase(state->records, cursor);
}

struct outcome keep_script_piece(struct state *state, const ScriptPiece *piece)
{
    struct key key = key_by_number(SHELF_SCRIPT_PIECES, piece->number);

    if (piece->number == 0)
        drop_pieces(state);
    state->records->put(state->records, key_bytes(&key), bytes_of(piece->content));
    return done();
}

struct text take_script_pieces(struct state *state)
{
    struct key cursor = key_on(SHELF_SCRIPT_PIECES);
    struct text script = {0};
    struct bytes piece;

    text_reserve(&script, MAX_SCRIPT_BYTES);
    while (records_next(state->records, &cursor, &piece))
        text_add(&script, piece.data, piece.size);
    drop_pieces(state);
    return script;
}
