#include "cli/qmgr/directive.h"

#include "base/alloc.h"
#include "base/hostlist.h"
#include "base/words.h"

#define BLANKS " \t"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

enum {
    MAX_VALUE_BYTES = 32 * 1024
};

struct keyword {
    const char *word;
    int meaning;
};

static const struct keyword verbs[] = {
    {"create", CREATE}, {"delete", DELETE}, {"set", SET},
    {"unset", UNSET},   {"list", LIST},     {"print", PRINT},
    {"quit", QUIT},     {"exit", QUIT},     {0},
};

static const struct keyword kinds[] = {{"server", MUSTER_SERVER},
                                       {"queue", MUSTER_QUEUE},
                                       {"node", MUSTER_NODE},
                                       {"resource", MUSTER_RESOURCE},
                                       {"limitset", MUSTER_LIMITSET},
                                       {"account", MUSTER_ACCOUNT},
                                       {"association", MUSTER_ASSOCIATION},
                                       {"user", MUSTER_USER},
                                       {"qos", MUSTER_QOS},
                                       {"filter", MUSTER_FILTER},
                                       {"reservation", MUSTER_RESERVATION},
                                       {"maintenance", MUSTER_MAINTENANCE},
                                       {0}};

static char *cut_word(char **text)
{
    char *word = *text + strspn(*text, BLANKS);
    char *end = word + strcspn(word, BLANKS);

    *text = *end ? end + 1 + strspn(end + 1, BLANKS) : end;
    *end = '\0';
    return word;
}

static const char *word_for(const struct keyword *keywords, int meaning)
{
    while (keywords->meaning != meaning)
        keywords++;
    return keywords->word;
}

/* Any beginning of a keyword stands for it. Returns -1 for none. */
static int look_up(const struct keyword *keywords, const char *word)
{
    for (; *word && keywords->word; keywords++)
        if (strncasecmp(keywords->word, word, strlen(word)) == 0)
            return keywords->meaning;
    return -1;
}

/* The length of the attribute's name that `text` begins with, if an operator follows. Else 0. */
static size_t assigned_name(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS);

    length -= length > 0 && starts_with(text + length - 1, "-=");

    const char *sign = text + length + strspn(text + length, BLANKS);

    return *sign == '=' || starts_with(sign, "+=") || starts_with(sign, "-=") ? length : 0;
}

/* The server's name may be left out, so a word is its name only if something else can be the rest.
 */
static bool has_names(const struct directive *directive, const char *text)
{
    size_t length = strcspn(text, BLANKS);
    const char *next = text + length + strspn(text + length, BLANKS);

    if (!*text || assigned_name(text))
        return false;
    return directive->kind != MUSTER_SERVER || *text == '@' ||
           (*next && *next != ',' && text[length - 1] != ',');
}

static bool add_names(struct directive *directive, const char *list, struct error *error)
{
    struct text names = {0};
    bool is_valid = !strchr(list, '[') || hostlist_expand(list, &names, error);

    EACH_ITEM (name, strchr(list, '[') ? "" : list)
        text_add(&names, name.text, strlen(name.text) + 1);
    EACH_WORD (name, text_bytes(&names))
        if (!same(name, "@default"))
            words_add(&directive->names, copy_string(name));
    text_free(&names);
    return is_valid && (directive->names.count <= MAX_HOSTS ||
                        fail(error, "it has over %d names; split it", MAX_HOSTS));
}

static bool read_names(struct directive *directive, char **text, struct error *error)
{
    for (bool more = true; more && **text;) {
        char *list = cut_word(text);

        more = list[strlen(list) - 1] == ',' || **text == ',';
        if (!add_names(directive, list, error))
            return false;
    }
    return true;
}

static const char *keep(struct directive *directive, char *string)
{
    words_add(&directive->strings, string);
    return string;
}

static bool read_assignment(struct directive *directive, char *piece, struct error *error)
{
    size_t length = assigned_name(piece);

    /* "managers = a@x,b@y" is one list, though its commas look like those between attributes. */
    if (length == 0 && directive->setting_count > 0) {
        struct muster_setting *last = &directive->settings[directive->setting_count - 1];

        last->value = keep(directive, format_string("%s,%s", last->value, unquote(piece)));
        return strlen(last->value) < MAX_VALUE_BYTES ||
               fail(error, "the value of %s is too long", last->name);
    }
    if (length == 0)
        return fail(error, "\"%.64s\" is not ATTRIBUTE = VALUE", piece);

    char *sign = piece + length + strspn(piece + length, BLANKS);
    enum muster_operation operation = *sign == '+'   ? MUSTER_ADD
                                      : *sign == '-' ? MUSTER_SUBTRACT
                                                     : MUSTER_SET;
    char *value = trim(strchr(sign, '=') + 1);

    if (!*value)
        return fail(error, "%.*s has no value; give it one, or unset it", (int)length, piece);

    struct muster_setting setting = {keep(directive, must(strndup(piece, length))),
                                     keep(directive, copy_string(unquote(value))), operation};

    APPEND(directive->settings, directive->setting_count, setting);
    return true;
}

static bool read_attributes(struct directive *directive, char *text, struct error *error)
{
    while (text) {
        char *piece = trim(cut_unquoted(&text, ","));

        if (!*piece)
            continue;
        if (directive->verb == CREATE || directive->verb == SET) {
            if (!read_assignment(directive, piece, error))
                return false;
        } else if (piece[strspn(piece, NAME_CHARACTERS)]) {
            return fail(error, "\"%.64s\" is not an attribute's name", piece);
        } else {
            struct muster_setting setting = {keep(directive, copy_string(piece)), "", MUSTER_UNSET};

            APPEND(directive->settings, directive->setting_count, setting);
        }
    }
    return true;
}

bool directive_parse(struct directive *directive, char *text, struct error *error)
{
    *directive = (struct directive){0};
    if (strstr(text, NO_BREAK_SPACE))
        return fail(error, RETYPE_SPACES);
    if (!find_unquoted(text, ""))
        return fail(error, "a quote is not closed");

    const char *word = cut_word(&text);
    int verb = look_up(verbs, word);

    if (verb < 0)
        return fail(
            error, "Illegal operation: %.64s; use create, delete, set, unset, list or print", word);
    directive->verb = (enum verb)verb;
    if (verb == QUIT)
        return true;

    int kind = look_up(kinds, word = cut_word(&text));

    if (kind < 0)
        return fail(error,
                    "Illegal object type: \"%.64s\"; use server, queue, node, resource, limitset, "
                    "account, association, user, qos or filter",
                    word);
    directive->kind = (enum muster_kind)kind;

    bool all = starts_with(text, "@default");

    if (has_names(directive, text) && !read_names(directive, &text, error))
        return false;
    if (!read_attributes(directive, text, error))
        return false;
    if (kind != MUSTER_SERVER && !directive->names.count && verb != LIST && verb != PRINT &&
        (!all || verb == CREATE))
        return fail(error, "name the %s", word_for(kinds, kind));
    if (verb == DELETE && directive->setting_count)
        return fail(error, "delete takes no attributes; use unset");
    if ((verb == SET || verb == UNSET) && !directive->setting_count)
        return fail(error, "name an attribute");
    return true;
}

void directive_free(struct directive *directive)
{
    words_free(&directive->names);
    words_free(&directive->strings);
    free(directive->settings);
}
