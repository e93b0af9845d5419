#include "cli/slurm/help.h"

#include <stdio.h>
#include <sys/param.h>

#include "dialect/slurm/options.h"

enum {
    LINE_WIDTH = 80,
    TEXT_COLUMN = 30
};

#define EACH_ROW(row, command)                                                                     \
    for (const struct option_row *row = (command)->options->rows;                                  \
         row < (command)->options->rows + (command)->options->count; row++)

static void print_row(const struct option_row *row, const char *verdict)
{
    const char *value = row->value ? row->value : "";
    int width = row->letter ? printf("  -%c, ", row->letter) : printf("  ");

    width += printf("--%s%s%s", row->name, *value && !starts_with(value, "[=") ? "=" : "", value);
    printf("%*s%s%s\n", MAX(TEXT_COLUMN - width, 2), "", verdict, row->text);
}

void print_help(const struct command *command)
{
    static const char *const verdicts[] = {"", "", "ignored: ", "refused: "};
    const char *example = strstr(command->usage, "example: ");

    printf("U%.*s", (int)(example - command->usage) - 1, command->usage + 1);
    for (enum support last = DIFFERS; last <= REFUSED; last++) {
        const char *heading = last == DIFFERS   ? NULL
                              : last == IGNORED ? "Options that get a warning"
                                                : "Options that get an error";

        EACH_ROW (row, command) {
            heading = last == DIFFERS && row->heading ? row->heading : heading;
            if (!command_has(command->name, row) || MAX(row->support, DIFFERS) != last)
                continue;
            if (heading)
                printf("\n%s:\n", heading);
            heading = NULL;
            print_row(row, verdicts[last]);
        }
    }
    fputs(example, stdout);
}

void print_usage(const struct command *command)
{
    int column = LINE_WIDTH;

    printf("U%.*s", (int)strcspn(command->usage, "\n") - 1, command->usage + 1);
    EACH_ROW (row, command) {
        if (!command_has(command->name, row) || row->support > DIFFERS)
            continue;
        if (column + (int)strlen(row->name) + 4 >= LINE_WIDTH)
            column = printf("\n ");
        column += printf(" [--%s]", row->name);
    }
    putchar('\n');
}

/* A '|' would end a cell of the table. */
static void print_cell(const char *text)
{
    for (; *text; text++)
        printf(*text == '|' ? "\\%c" : "%c", *text);
    fputs(" | ", stdout);
}

static void print_table(const struct command *command)
{
    static const char *const verdicts[] = {[DIFFERS] = "in part", "ignored", "refused"};

    puts("\n\n| option | here | because | only in |\n|---|---|---|---|");
    EACH_ROW (row, command) {
        if (row->support == WORKS || row->support == ALIAS)
            continue;
        printf("| `--%s` | %s | ", row->name, verdicts[row->support]);
        print_cell(row->text);
        printf("%s |\n", row->commands ? row->commands : "");
    }
}

void print_differences(const struct command *const *commands, size_t count)
{
    puts("# Slurm's options that differ\n\n"
         "Every other option in the manual pages of Slurm 22.05 does what they say. One that is "
         "ignored, or\n"
         "a value that is, gets a warning. `make format` writes this page from the commands' own "
         "tables.");
    for (size_t i = 0; i < count; i++) {
        bool follows = i > 0 && commands[i - 1]->options == commands[i]->options;

        printf("%s`%s`", follows ? ", " : "\n## ", commands[i]->name);
        if (i + 1 == count || commands[i + 1]->options != commands[i]->options)
            print_table(commands[i]);
    }
}
