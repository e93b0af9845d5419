#include "unit/world.h"

#include <sys/stat.h>
#include <unistd.h>

#include "node/spool_record.h"

static struct path new_record(void)
{
    struct path path = spool_record_path(world.directory.text, 7, 1);
    Launch launch = LAUNCH__INIT;
    Terms terms = TERMS__INIT;
    struct error error;

    launch.job_name = "7.muster";
    terms.walltime_s = 60;
    assert_true(spool_record_create(path.text, &launch, &terms, &error));
    assert_false(spool_record_create(path.text, &launch, &terms, &error));
    return path;
}

static off_t add(const char *path, const char *scratch, Ending *ending)
{
    SpoolRecord fields = SPOOL_RECORD__INIT;
    struct error error;
    struct stat file;

    fields.scratch = lend(scratch);
    fields.ending = ending;
    assert_true(spool_record_add(path, &fields, &error));
    assert_int_equal(stat(path, &file), 0);
    return file.st_size;
}

TEST(an_ending_that_is_cut_short_anywhere_is_none_and_can_be_written_again)
{
    struct path path = new_record();
    Ending *ending = lost_ending("the disk was full");
    off_t begun = add(path.text, "/tmp/job", NULL);

    for (off_t size = add(path.text, "", ending) - 1; size >= begun; size--) {
        assert_int_equal(truncate(path.text, size), 0);

        SpoolRecord *cut = spool_record_read(path.text);

        add(path.text, "", ending);

        SpoolRecord *whole = spool_record_read(path.text);

        assert_string_equal(cut->scratch, "/tmp/job");
        assert_null(cut->ending);
        assert_string_equal(whole->launch->job_name, "7.muster");
        assert_true(wire_equal(whole->ending, ending));
        wire_free(cut);
        wire_free(whole);
    }
    wire_free(ending);
}

TEST(a_spool_record_has_the_latest_terms_and_leaves_nothing_behind)
{
    struct path path = new_record();
    Terms terms = TERMS__INIT;
    struct error error;

    terms.walltime_s = 90;
    assert_true(write_terms(path.text, &terms, &error));

    SpoolRecord *spool_record = spool_record_read(path.text);

    assert_int_equal(spool_record->terms->walltime_s, 90);
    wire_free(spool_record);
    spool_record_remove(path.text);
    spool_record = spool_record_read(new_record().text);
    assert_int_equal(spool_record->terms->walltime_s, 60);
    assert_string_equal(spool_record->scratch, "");
    wire_free(spool_record);
}

int main(void)
{
    const struct CMUnitTest spool_record[] = {
        STORY(an_ending_that_is_cut_short_anywhere_is_none_and_can_be_written_again),
        STORY(a_spool_record_has_the_latest_terms_and_leaves_nothing_behind),
    };

    return cmocka_run_group_tests(spool_record, NULL, NULL);
}
