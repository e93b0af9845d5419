#include "dialect/pbs/show.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/text.h"

enum {
    LINE_WIDTH = 78,
    TAB_WIDTH = 8,
};

static void add_variable(struct text *text, const char *variable)
{
    for (const char *c = variable; *c; c++) {
        if (*c == '\n')
            text_printf(text, "\\n");
        else
            text_printf(text, "%s%c", strchr(",\\", *c) ? "\\" : "", *c);
    }
}

char *value_text(const struct muster_value *value)
{
    struct text text = {0};

    if (value->type == MUSTER_TIME) {
        time_t seconds = value->number / 1000;
        char date[32];

        text_printf(&text, "%.24s", ctime_r(&seconds, date) ? date : "");
    } else if (value->type == MUSTER_VARIABLES) {
        for (size_t i = 0; i < value->item_count; i++) {
            text_separate(&text, ",");
            add_variable(&text, value->items[i]);
        }
    } else {
        text_printf(&text, "%s", value->text);
    }
    return make_printable(text_take(&text));
}

/* Breaks after a comma where it can, and else in the middle of a word. */
static void print_wrapped(FILE *to, const char *text, size_t column)
{
    for (const char *piece = text; *piece;) {
        size_t length = strcspn(piece, ",");

        length += piece[length] == ',';
        for (size_t i = 0; i < length; i++, column++) {
            bool begins_long_piece = i == 0 && piece > text && column + length > LINE_WIDTH;
            bool splits_character = (piece[i] & 0xc0) == 0x80;

            if (begins_long_piece || (column > LINE_WIDTH && !splits_character)) {
                fputs("\n\t", to);
                column = TAB_WIDTH;
            }
            fputc(piece[i], to);
        }
        piece += length;
    }
}

void show_values(FILE *to, const struct muster_object *object, int indent, bool wrap)
{
    for (size_t i = 0; i < object->value_count; i++) {
        char *text = value_text(&object->values[i]);
        int column = fprintf(to, "%*s%s = ", indent, "", object->values[i].name);

        if (wrap)
            print_wrapped(to, text, (size_t)column);
        else
            fputs(text, to);
        fputc('\n', to);
        free(text);
    }
    fputc('\n', to);
}

void show_delimited(FILE *to, const struct muster_object *object, const char *delimiter)
{
    for (size_t i = 0; i < object->value_count; i++) {
        char *text = value_text(&object->values[i]);

        fprintf(to, "%s%s=", delimiter, object->values[i].name);
        for (const char *c = text; *c; c++)
            fprintf(to, "%s%c", starts_with(c, delimiter) ? "\\" : "", *c);
        free(text);
    }
    fputc('\n', to);
}
