#include "unit/world.h"

#include <sys/stat.h>
#include <unistd.h>

#include "node/spool_record.h"

static struct path new_dossier(void)
{
    struct path path = dossier_path(world.directory.text, 7, 1);
    Launch launch = LAUNCH__INIT;
    Terms terms = TERMS__INIT;
    struct error error;

    launch.job_name = "7.muster";
    terms.walltime_s = 60;
    assert_true(dossier_create(path.text, &launch, &terms, &error));
    assert_false(dossier_create(path.text, &launch, &terms, &error));
    return path;
}

static off_t add(const char *path, const char *scratch, Ending *ending)
{
    Dossier fields = DOSSIER__INIT;
    struct error error;
    struct stat file;

    fields.scratch = lend(scratch);
    fields.ending = ending;
    assert_true(dossier_add(path, &fields, &error));
    assert_int_equal(stat(path, &file), 0);
    return file.st_size;
}

TEST(an_ending_that_is_cut_short_anywhere_is_none_and_can_be_written_again)
{
    struct path path = new_dossier();
    Ending *ending = lost_ending("the disk was full");
    off_t begun = add(path.text, "/tmp/job", NULL);

    for (off_t size = add(path.text, "", ending) - 1; size >= begun; size--) {
        assert_int_equal(truncate(path.text, size), 0);

        Dossier *cut = dossier_read(path.text);

        add(path.text, "", ending);

        Dossier *whole = dossier_read(path.text);

        assert_string_equal(cut->scratch, "/tmp/job");
        assert_null(cut->ending);
        assert_string_equal(whole->launch->job_name, "7.muster");
        assert_true(wire_equal(whole->ending, ending));
        wire_free(cut);
        wire_free(whole);
    }
    wire_free(ending);
}

TEST(a_dossier_has_the_latest_terms_and_leaves_nothing_behind)
{
    struct path path = new_dossier();
    Terms terms = TERMS__INIT;
    struct error error;

    terms.walltime_s = 90;
    assert_true(write_terms(path.text, &terms, &error));

    Dossier *dossier = dossier_read(path.text);

    assert_int_equal(dossier->terms->walltime_s, 90);
    wire_free(dossier);
    dossier_remove(path.text);
    dossier = dossier_read(new_dossier().text);
    assert_int_equal(dossier->terms->walltime_s, 60);
    assert_string_equal(dossier->scratch, "");
    wire_free(dossier);
}

int main(void)
{
    const struct CMUnitTest dossier[] = {
        STORY(an_ending_that_is_cut_short_anywhere_is_none_and_can_be_written_again),
        STORY(a_dossier_has_the_latest_terms_and_leaves_nothing_behind),
    };

    return cmocka_run_group_tests(dossier, NULL, NULL);
}
