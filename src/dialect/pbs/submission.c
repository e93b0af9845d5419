#include "dialect/pbs/submission.h"

#include <unistd.h>

#include "base/alloc.h"
#include "dialect/pbs/datetime.h"

enum {
    MAX_OPTIONS = 1000
};

struct qsub_option;
typedef bool option_fn(struct submission *submission, const struct qsub_option *option, char *value,
                       struct error *error);

struct qsub_option {
    char letter;
    bool has_value;
    option_fn *take;
    const char *text; /* the attribute that it sets, or why we lack it */
};

void submission_free(struct submission *submission)
{
    free(submission->settings);
    words_free(&submission->strings);
    words_free(&submission->variables);
    words_free(&submission->warnings);
}

static const char *keep(struct submission *submission, const char *string)
{
    words_add(&submission->strings, copy_string(string));
    return submission->strings.all[submission->strings.count - 1];
}

static struct muster_setting *find_setting(const struct submission *submission, const char *name)
{
    for (size_t i = 0; i < submission->setting_count; i++)
        if (same_ignoring_case(submission->settings[i].name, name))
            return &submission->settings[i];
    return NULL;
}

char *submission_get(const struct submission *submission, const char *name)
{
    const struct muster_setting *setting = find_setting(submission, name);

    return setting ? (char *)setting->value : NULL;
}

void submission_set(struct submission *submission, const char *name, const char *value)
{
    struct muster_setting *earlier = find_setting(submission, name);
    struct muster_setting setting = {keep(submission, name), keep(submission, value)};

    if (earlier)
        *earlier = setting;
    else
        APPEND(submission->settings, submission->setting_count, setting);
}

#define OPTION(name)                                                                               \
    static bool name(struct submission *submission, const struct qsub_option *option, char *value, \
                     struct error *error)

OPTION(take_attribute)
{
    if (!*value)
        return fail(error, "illegal -%c value: it is empty", option->letter);
    submission_set(submission, option->text, value);
    return true;
}

OPTION(take_name)
{
    if (strpbrk(value, " \t/"))
        return fail(error, "illegal -N value: a job's name has no blanks or slashes");
    return take_attribute(submission, option, value, error);
}

OPTION(take_flag)
{
    (void)value, (void)error;
    submission->export_all |= option->letter == 'V';
    submission->is_interactive |= option->letter == 'I';
    submission->quiet |= option->letter == 'z';
    if (*option->text)
        submission_set(submission, option->text, option->letter == 'h' ? "u" : "true");
    return true;
}

OPTION(take_resources)
{
    (void)option;
    while (value) {
        char *amount = cut_unquoted(&value, ",");
        const char *resource = trim(strsep(&amount, "="));

        if (!amount && !*resource && !value)
            break; /* a comma at the end */
        if (!amount || !*resource)
            return fail(error, "illegal -l value: \"%.64s\" is not RESOURCE=VALUE", resource);
        if (submission->setting_count >= MAX_OPTIONS)
            return fail(error, "illegal -l value: there are more than %d resources", MAX_OPTIONS);

        if (list_has("vmem,pvmem,file", resource)) {
            words_printf(&submission->warnings,
                         "%s is ignored: muster limits only real memory, by mem", resource);
            continue;
        }

        if (list_has("min_walltime,max_walltime", resource)) {
            submission_set(submission,
                           same(resource, "max_walltime") ? "Resource_List.walltime" : resource,
                           unquote(trim(amount)));
            continue;
        }

        char *name = format_string("Resource_List.%s", resource);

        submission_set(submission, name, unquote(trim(amount)));
        free(name);
    }
    return true;
}

OPTION(take_variables)
{
    (void)option;
    while (value) {
        char *content = cut_unquoted(&value, ",");
        const char *name = trim(strsep(&content, "="));

        if (!*name && !content)
            continue;
        if (!*name || strpbrk(name, " \t"))
            return fail(error,
                        "illegal -v value: \"%.64s\" is not a variable's name; quote a value that "
                        "holds commas",
                        name);
        if (!content && !submitter_variable(submission->submitter, name))
            return fail(error,
                        "illegal -v value: %.64s is not set; export it, or write %.64s=VALUE", name,
                        name);

        /* Guides teach A="'x,y'", whose outer quotes only a command line has lost by now. */
        if (content && starts_with(content, "\"'"))
            content = unquote(content);
        words_printf(&submission->variables, "%s=%s", name,
                     content ? unquote(content) : submitter_variable(submission->submitter, name));
    }
    return true;
}

OPTION(take_text)
{
    bool is_keep = option->letter == 'k';

    if (is_keep && (!*value || (value[strspn(value, "oed")] && !same(value, "n"))))
        return fail(error, "illegal -k value: use n, or any of o, e and d");
    *(is_keep ? &submission->keep : &submission->prefix) = keep(submission, value);
    return true;
}

OPTION(take_time)
{
    time_t seconds;

    if (!parse_datetime(value, time(NULL), &seconds, error))
        return fail(error, "illegal -a value: %s", error->text);
    submission_set(submission, option->text, show_integer(seconds).text);
    return true;
}

OPTION(take_user)
{
    (void)option;
    return same(strsep(&value, "@"), submitter_user(submission->submitter).text) ||
           fail(error, "-u is not supported for other users: a job runs as whoever submits it");
}

/* "depend=afterok:1,afterany:2,block=true": a comma begins an attribute only if '=' follows a name.
 */
OPTION(take_others)
{
    static const char *const known =
        "depend,block,umask,group_list,max_run_subjobs,abilities,stagein,stageout";

    (void)option;
    while (value) {
        const char *name = trim(strsep(&value, "="));
        char *end = value ? strchr(value, ',') : NULL;

        while (end && end[1 + strcspn(end + 1, ",=")] != '=')
            end = strchr(end + 1, ',');
        if (!value || !list_has(known, name))
            return fail(error, "-W %.64s is not supported; there are %s, each with =VALUE", name,
                        known);
        if (end)
            *end++ = '\0';
        submission_set(submission, name, unquote(trim(value)));
        value = end;
    }
    return true;
}

OPTION(warn_ignored)
{
    (void)value, (void)error;
    words_printf(&submission->warnings, "-%c is ignored: %s", option->letter, option->text);
    return true;
}

OPTION(refuse_option)
{
    (void)submission, (void)value;
    return fail(error, "-%c is not supported: %s", option->letter, option->text);
}

static const struct qsub_option options[] = {
    {'N', true, take_name, "Job_Name"},
    {'q', true, take_attribute, "queue"},
    {'p', true, take_attribute, "Priority"},
    {'o', true, take_attribute, "Output_Path"},
    {'e', true, take_attribute, "Error_Path"},
    {'j', true, take_attribute, "Join_Path"},
    {'r', true, take_attribute, "Rerunable"},
    {'S', true, take_attribute, "Shell_Path_List"},
    {'A', true, take_attribute, "Account_Name"},
    {'l', true, take_resources, ""},
    {'v', true, take_variables, ""},
    {'h', false, take_flag, "Hold_Types"},
    {'V', false, take_flag, ""},
    {'z', false, take_flag, ""},
    {'P', true, take_attribute, "project"},
    {'m', true, take_attribute, "Mail_Points"},
    {'M', true, take_attribute, "Mail_Users"},
    {'J', true, take_attribute, "array_indices_submitted"},
    {'t', true, take_attribute, "array_indices_submitted"},
    {'I', false, take_flag, "interactive"},
    {'a', true, take_time, "Execution_Time"},
    {'W', true, take_others, ""},
    {'k', true, take_text, ""},
    {'C', true, take_text, ""},
    {'u', true, take_user, ""},
    {'c', true, warn_ignored, "muster does not checkpoint jobs"},
    {'R', true, warn_ignored, "output files are never removed"},
    {'f', false, warn_ignored, "qsub never goes into the background anyway"},
    {'X', false, refuse_option, "muster does not forward X11"},
};

char option_for(const char *attribute)
{
    ARRAY_EACH (option, options)
        if (*attribute && same(option->text, attribute))
            return option->letter;
    return 0;
}

static const struct qsub_option *find_option(const struct submission *submission, char letter)
{
    static const struct qsub_option holds = {'h', true, take_attribute, "Hold_Types"};

    if (submission->alters && strchr("hqvVzJtIkC", letter))
        return letter == 'h' ? &holds : NULL;
    ARRAY_EACH (option, options)
        if (option->letter == letter)
            return option;
    return NULL;
}

static bool take(struct submission *submission, const struct qsub_option *option, const char *value,
                 struct error *error)
{
    char *copy = copy_string(value);
    bool ok = (submission->scouts && !strchr("CI", option->letter)) ||
              option->take(submission, option, copy, error);

    free(copy);
    return ok;
}

int submission_read_options(struct submission *submission, char *const *words, struct error *error)
{
    int taken = 0;

    while (words[taken] && words[taken][0] == '-' && words[taken][1] && !same(words[taken], "--")) {
        const char *word = words[taken++];

        for (const char *letter = word + 1; *letter; letter++) {
            const struct qsub_option *option = find_option(submission, *letter);
            const char *value = letter + 1;

            if (!option)
                return error_set(error, "invalid option %.64s; --help lists them", word), -1;
            if (option->has_value && !*value && !(value = words[taken++]))
                return error_set(error, "option -%c needs a value", *letter), -1;
            if (!take(submission, option, value, error))
                return -1;
            if (option->has_value)
                break;
        }
    }
    return taken;
}
