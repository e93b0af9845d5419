#include "unit/world.h"

#include "model/format1/format1.h"
#include "model/jobs/deferred_work.h"
#include "model/jobs/id_pacing.h"
#include "model/state/blob.h"
#include "model/state/format.h"

static void raise_format(void)
{
    Leadership leadership = LEADERSHIP__INIT;

    leadership.leader = "head1";
    leadership.version = FORMAT_VERSION;
    assert_status(apply(COMMAND(LEADERSHIP, leadership, &leadership)), OK);
}

static void rerun(uint64_t id)
{
    assert_status(rerun_id(id), OK);
    finish(id);
}

TEST(every_phrase_has_a_sentence)
{
    for (unsigned i = 0; i < phrase__code__descriptor.n_values; i++) {
        const ProtobufCEnumValue *code = &phrase__code__descriptor.values[i];

        if ((size_t)code->value >= todays_wording.count || !todays_wording.templates[code->value])
            assert_string_equal(code->name, "a code with a sentence");
    }
}

TEST(a_users_word_is_never_read_as_a_template)
{
    Phrase *phrase = PHRASE(HELD_BY, WORD("$2 ${1:a|b} %s"), WORD("login"));
    struct text sentence = {0};

    tell_phrase(&sentence, &todays_wording, phrase);
    assert_mentions(sentence.data, "$2 ${1:a|b} %s");
    text_free(&sentence);
    wire_free(phrase);
}

TEST(the_newest_format_has_every_command)
{
    for (unsigned i = 0; i < command__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &command__descriptor.fields[i];

        if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF &&
            !format_has_command(world.state, (Command__KindCase)field->id))
            assert_string_equal(field->name, "a command with a since");
    }
}

static void send_piece(uint32_t number, const char *content)
{
    ScriptPiece piece = SCRIPT_PIECE__INIT;

    piece.number = number;
    piece.content = (ProtobufCBinaryData){strlen(content), (uint8_t *)lend(content)};
    assert_status(apply(COMMAND(SCRIPT_PIECE, script_piece, &piece)), OK);
}

TEST(a_script_in_pieces_has_none_that_a_deposed_leader_left)
{
    Submit submit = SUBMIT__INIT;
    UserCommand user = USER_COMMAND__INIT;

    for (uint32_t number = 0; number < 3; number++)
        send_piece(number, "abandoned");
    send_piece(0, "one ");
    reload();
    send_piece(1, "two");
    user.caller = &world.caller;
    user.request_id = "pieces";
    user.change = &CHANGE(SUBMIT, submit, &submit);
    user.script_in_pieces = true;

    uint64_t id = apply(COMMAND(USER, user, &user)).job_id;
    struct bytes script =
        blob_get(world.state->records, record_of(state_job(world.state, id))->spec->script);

    assert_int_equal(script.size, strlen("one two"));
    assert_memory_equal(script.data, "one two", script.size);
    assert_int_equal(count_records(SHELF_SCRIPT_PIECES), 0);

    /* The receipt is that of the whole script. */
    world.request_id = "pieces";
    assert_string_equal(try_submit("", "one two").reason.text, "");
    assert_mentions(try_submit("", "one").reason.text, "another submission");
}

TEST(what_is_new_does_not_exist_until_the_format_rises)
{
    become("manager");
    assert_false(format_has_command(world.state, COMMAND__KIND_FAIL_LAUNCH));
    assert_true(manage(CONFIGURE__ACTION__SET, KIND__SERVER, "", "max_user_priority=5").is_too_new);

    raise_format();
    assert_true(format_has_command(world.state, COMMAND__KIND_FAIL_LAUNCH));
    assert_int_equal(world.state->server->max_user_priority, 1023);
    assert_status(manage(CONFIGURE__ACTION__SET, KIND__SERVER, "", "max_user_priority=5"), OK);
}

TEST(a_migration_goes_by_slices_lasts_through_a_restart_and_keeps_every_answer)
{
    add_node("n1", 1);
    for (int i = 0; i < 2 * SLICE_JOBS; i++)
        assert_status(delete_id(7), UNKNOWN_JOB);
    world.request_id = "last";

    struct outcome before = delete_id(1);

    raise_format();
    apply(COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT));
    assert_in_range(count_records(SHELF_WORDING), 1, SLICE_JOBS);
    reload();
    assert_false(format_hashes_no_wording(world.state));
    expire();
    assert_true(format_hashes_no_wording(world.state));
    assert_int_equal(count_records(SHELF_WORDING), 2 * SLICE_JOBS + 1);

    world.request_id = NULL;
    assert_int_equal(submit(""), 1);
    world.request_id = "last";
    assert_string_equal(delete_id(1).reason.text, before.reason.text);
}

TEST(jobs_can_be_changed_and_loaded_while_they_are_migrated)
{
    enum {
        JOBS = 2 * SLICE_JOBS
    };

    add_node("n1", 1);
    for (int i = 0; i < JOBS; i++)
        submit("Join_Path=eo select=1:mem=3mb");
    raise_format();
    apply(COMMAND(EXPIRE, expire, &(Expire)EXPIRE__INIT));
    assert_status(hold_id(JOBS - 1, "u", false), OK);
    assert_status(delete_id(JOBS), OK);
    assert_status(delete_id(1), OK);
    assert_int_equal(count_records(SHELF_FORMAT1_JOBS), SLICE_JOBS - 2);
    for (int round = 0; round < 2; round++, expire()) {
        reload();
        assert_int_equal(tree_count(&world.state->jobs), JOBS - 2);
        assert_job(JOBS - 1, "job_state", "H");
        assert_job(JOBS - 2, "Join_Path", "eo");
        assert_job(2, "Resource_List.select", "1:ncpus=1:mem=3mb");
    }
    assert_int_equal(count_records(SHELF_FORMAT1_JOBS), 0);
    assert_int_equal(count_records(SHELF_JOBS), JOBS - 2);
}

TEST(an_owners_priority_is_capped_from_format_2_on)
{
    add_node("n1", 1);
    assert_job(submit("Priority=1000"), "Priority", "1000");
    raise_format();
    set(KIND__SERVER, "", "max_user_priority=10");

    struct outcome lowered = try_submit("Priority=1000", "");

    assert_mentions(lowered.reason.text, "max_user_priority of 10");
    assert_job(lowered.job_id, "Priority", "10");
    assert_job(submit("Priority=-5"), "Priority", "-5");
    become("manager");
    assert_job(submit("Priority=1000"), "Priority", "1000");
}

TEST(an_owners_rerun_is_charged_and_goes_to_the_back_of_the_line)
{
    add_node("n1", 1);

    uint64_t first = submit("");
    uint64_t second = submit("");

    schedule_all();
    pass_seconds(100);
    rerun(first);
    schedule_all();
    assert_job(second, "job_state", "R");
    finish(second);
    schedule_all();
    pass_seconds(10);
    finish(first);
    assert_job(first, "charged_core_seconds", "110");
}

TEST(a_managers_rerun_costs_the_job_nothing)
{
    add_node("n1", 1);

    uint64_t first = submit("");

    submit("");
    schedule_all();
    pass_seconds(100);
    become("manager");
    rerun(first);
    schedule_all();
    pass_seconds(10);
    finish(first);
    assert_job(first, "charged_core_seconds", "10");
}

TEST(no_span_issues_more_ids_than_a_restore_skips)
{
    enum {
        WEEK_MS = 7 * 24 * 3600 * 1000
    };
    uint64_t issued = 0;

    add_node("n1", 1);
    while (issued <= ID_BURST && pace_job_ids(world.state, 1).status == STATUS__OK)
        issued++;
    assert_int_equal(issued, ids_within(0));
    assert_refused("", STATUS__BUSY, "submit more slowly");

    pass_seconds(1);
    while (issued <= ids_within(1000) && try_submit("", "").status == STATUS__OK)
        issued++;
    assert_int_equal(issued, ids_within(1000));
    assert_true(ids_within(WEEK_MS) < INT32_MAX / 10);
}

int main(void)
{
    const struct CMUnitTest formats[] = {
        cmocka_unit_test(every_phrase_has_a_sentence),
        cmocka_unit_test(a_users_word_is_never_read_as_a_template),
        STORY(the_newest_format_has_every_command),
        STORY(a_script_in_pieces_has_none_that_a_deposed_leader_left),
        OLD_STORY(what_is_new_does_not_exist_until_the_format_rises),
        OLD_STORY(a_migration_goes_by_slices_lasts_through_a_restart_and_keeps_every_answer),
        OLD_STORY(jobs_can_be_changed_and_loaded_while_they_are_migrated),
        OLD_STORY(an_owners_priority_is_capped_from_format_2_on),
        STORY(an_owners_rerun_is_charged_and_goes_to_the_back_of_the_line),
        STORY(a_managers_rerun_costs_the_job_nothing),
        STORY(no_span_issues_more_ids_than_a_restore_skips),
    };

    return cmocka_run_group_tests(formats, NULL, NULL);
}
