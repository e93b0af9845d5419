/* scenarios.c - faults that must strike in an order which random seeds seldom find. A seed varies
 * only the timing and the release. */
#include "sim/sim.h"

enum {
    PATIENCE_MS = 15000,     /* half of libraft's own snapshot timeout */
    CHECKPOINT_ENTRIES = 13, /* more than lie between two checkpoints here */
    KEPT_ENTRIES = 250,      /* more than a leader here keeps in its log */
};

static bool is_quiet(void)
{
    return unanswered_requests() == 0 && cluster_is_whole();
}

static void start_calm_cluster(size_t heads)
{
    sim.calm = true;
    build_cluster(&(struct layout){"scripted clusters", heads});
    start_users();
    await(is_quiet, PATIENCE_MS, "the cluster to form");
}

static bool is_answered(void)
{
    return unanswered_requests() == 0;
}

static bool head1_leads(void)
{
    return leading_box() == box_named("head1");
}

static bool head2_is_removed(void)
{
    return is_answered() && head1_leads() &&
           !replica_member(box_named("head1")->head->replica, "head2").id;
}

static bool head2_is_promoted(void)
{
    return replica_member(box_named("head1")->head->replica, "head2").voter;
}

/* A lone head promotes its partner, and crashes before its own disk has that entry. It comes back
 * alone. Had the partner been sent the entry, it could now take over, and both would lead. */
void play_split_brain(void)
{
    start_calm_cluster(2);

    struct box *head1 = box_named("head1");
    struct box *head2 = box_named("head2");

    request_head_change(CHANGE_HEAD__ACTION__REMOVE, "head2");
    await(head2_is_removed, PATIENCE_MS, "head1 to lead alone");
    request_head_change(CHANGE_HEAD__ACTION__ADD, "head2");
    await(head2_is_promoted, PATIENCE_MS, "the promotion");

    head1->disk_stalled = true;
    run_until(sim.now_ms + 100);
    crash(head1, true);
    head1->cut_from[head2 - sim.boxes] = head2->cut_from[head1 - sim.boxes] = true;
    start_daemon(head1);
    await(head1_leads, PATIENCE_MS, "head1 to lead again");

    for (int64_t end_ms = sim.now_ms + PATIENCE_MS; sim.now_ms < end_ms;) {
        request_takeover("head2");
        run_until(sim.now_ms + 100);
        if (head1->head->leading && head2->head->leading)
            violation("both heads of a pair lead");
    }
}

static void write_entries(int count)
{
    for (int i = 0; i < count; i++) {
        write_register();
        await(is_answered, PATIENCE_MS, "a write");
    }
}

static bool snapshot_is_lost(void)
{
    return !sim.loses_next_snapshot;
}

static bool all_have_caught_up(void)
{
    EACH_HEAD (box)
        if (box->checked_index != leading_box()->checked_index)
            return false;
    return true;
}

/* A snapshot is lost on its way, and the leader makes a newer checkpoint. libraft then takes the
 * follower's answers for stale, and sends nothing, until its snapshot timeout has passed. */
void play_checkpoint_during_snapshot(void)
{
    start_calm_cluster(3);

    struct box *follower = box_named(head1_leads() ? "head2" : "head1");

    crash(follower, false);
    write_entries(KEPT_ENTRIES);
    sim.loses_next_snapshot = true;
    start_daemon(follower);
    await(snapshot_is_lost, PATIENCE_MS, "a snapshot");
    write_entries(CHECKPOINT_ENTRIES);
    await(all_have_caught_up, PATIENCE_MS, "the follower to catch up");
}

static bool some_head_leads(void)
{
    return leading_box();
}

static uint64_t leaders_term(void)
{
    return replica_status(leading_box()->head->replica).term;
}

/* The first follower must have synced its own vote before the second stands, or the two split the
 * vote and wait for an election timeout. */
void play_crash_on_slow_disks(void)
{
    start_calm_cluster(3);
    sim.least_disk_delay_ms = 20;
    write_entries(3);
    await(all_have_caught_up, PATIENCE_MS, "the followers to catch up");

    uint64_t term = leaders_term();

    crash(leading_box(), false);
    await(some_head_leads, PATIENCE_MS, "a new leader");
    if (leaders_term() != term + 1)
        violation("the first election after a crash has failed");
}

static bool head1_follows(void)
{
    return cluster_is_whole() && all_have_caught_up();
}

/* The others have dialed a head ever more slowly while it was down. It comes back, leads, and
 * crashes at once. They must learn that from a refused connection, and not from an election
 * timeout. */
void play_crash_after_restart(void)
{
    start_calm_cluster(3);

    struct box *head1 = box_named("head1");

    crash(head1, false);
    run_until(sim.now_ms + 3000);
    start_daemon(head1);
    await(head1_follows, PATIENCE_MS, "head1 to catch up");
    request_head_change(CHANGE_HEAD__ACTION__TRANSFER, "head1");
    await(head1_leads, PATIENCE_MS, "head1 to lead");
    write_entries(1);
    crash(head1, false);
    await(some_head_leads, 100, "a new leader");
}
