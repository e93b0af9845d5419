/* faults.c - what goes wrong. Faults overlap freely, and each is mended after a while. */
#include "sim/sim.h"

static int64_t a_while_ms(void)
{
    return chance(30) ? between(1, 60) : between(100, 2000);
}

/* Half the time the leader, since that is where it hurts. */
static struct box *victim(void)
{
    struct box *leader = leading_box();

    return leader && chance(50) ? leader : some_head();
}

static void restart(void *box)
{
    start_daemon(box);
}

void knock_out(struct box *box, bool power_loss)
{
    trace("%s goes down", box->identity.name);
    crash(box, power_loss);
    later(NULL, a_while_ms(), restart, box);
}

static void crash_head(void)
{
    knock_out(victim(), chance(40));
}

static void crash_all_heads(void)
{
    EACH_HEAD (box)
        knock_out(box, true);
}

static void crash_relay(void)
{
    knock_out(some_box(ROLE_LOGIN), false);
}

static void crash_agent(void)
{
    knock_out(some_box(ROLE_NODE), false);
}

static void crash_node(void)
{
    struct box *box = some_box(ROLE_NODE);

    knock_out(box, true);
    if (sim.nodes_may_fail)
        reboot_node(box);
}

static void thaw(void *box)
{
    ((struct box *)box)->frozen = false;
}

static void freeze(void)
{
    struct box *box = chance(80) ? victim() : some_box(ROLE_NODE);

    box->frozen = box->host;
    later(NULL, a_while_ms(), thaw, box);
}

static void heal(void *unused)
{
    (void)unused;
    EACH_BOX (box)
        memset(box->cut_from, 0, sizeof box->cut_from);
}

static void cut(struct box *a, struct box *b, bool both_ways)
{
    a->cut_from[b - sim.boxes] = a != b;
    b->cut_from[a - sim.boxes] |= both_ways && a != b;
}

static void split(bool both_ways)
{
    struct box *loner = victim();
    bool with_loner[MAX_BOXES];
    bool inward = chance(50);

    EACH_BOX (box)
        with_loner[box - sim.boxes] =
            box == loner || chance(role_speaks_raft(box->identity.role) ? 15 : 50);
    EACH_BOX (a)
        EACH_BOX (b)
            if (with_loner[a - sim.boxes] == inward && with_loner[b - sim.boxes] != inward)
                cut(a, b, both_ways);
    later(NULL, a_while_ms(), heal, NULL);
}

static void partition(void)
{
    split(true);
}

static void partition_one_way(void)
{
    split(false);
}

static void partition_partly(void)
{
    EACH_HEAD (a)
        EACH_BOX (b)
            if (chance(20))
                cut(a, b, chance(70));
    later(NULL, a_while_ms(), heal, NULL);
}

static void mend_network(void *unused)
{
    (void)unused;
    sim.loss_percent = 0;
    sim.delay_ms = 2;
}

static void degrade_network(void)
{
    sim.loss_percent = between(0, 30);
    sim.delay_ms = between(2, 150);
    later(NULL, a_while_ms(), mend_network, NULL);
}

static void fill_disk(void)
{
    victim()->disk_full = true;
}

static void slow_disk(void)
{
    struct box *box = victim();

    box->slow_disk = !box->slow_disk;
}

static void slow_cpu(void)
{
    struct box *box = victim();

    box->slow_cpu = !box->slow_cpu;
}

static void mend_node(void *box)
{
    ((struct box *)box)->cannot_launch = false;
}

/* In format 1 the jobs pay for it. */
static void break_node(void)
{
    const struct box *leader = leading_box();
    struct box *box = some_box(ROLE_NODE);

    box->cannot_launch = leader && leader->head->state->server->version > 1;
    later(NULL, a_while_ms(), mend_node, box);
}

static void jump_clock(void)
{
    struct box *box = victim();

    box->wall_skew_ms = between(-3600000, 3600000);
    box->monotonic_skew_ms += chance(50) ? between(0, 2000) : 0;
}

bool cluster_is_whole(void)
{
    const struct box *leader = leading_box();

    if (!leader || head_change_is_pending() ||
        leader->head->state->server->n_heads != sim.head_count ||
        leader->head->state->server->n_voters != sim.head_count ||
        replica_status(leader->head->replica).leaving)
        return false;
    EACH_HEAD (box) {
        const char *role = box->head ? replica_status(box->head->replica).role : "joining";
        struct member_status member = replica_member(leader->head->replica, box->identity.name);

        if (same(role, "joining") || *replica_trouble(box->head->replica) || !member.voter ||
            !member.in_touch)
            return false;
    }
    return true;
}

/* The promises hold while a majority keeps its disks, so one head at a time may lose its own. */
static void wipe_head(void)
{
    struct box *box = victim();

    if (sim.head_count < 3 || !cluster_is_whole())
        return;
    cover("heads wiped");
    knock_out(box, false);
    wipe_disk(box);
}

static void add_back(void *box)
{
    if (head_change_is_pending())
        later(NULL, 100, add_back, box);
    else
        request_head_change(CHANGE_HEAD__ACTION__ADD, ((struct box *)box)->identity.name);
}

static void remove_head(void)
{
    struct box *box = victim();

    if (!cluster_is_whole())
        return;
    box->was_removed = true;
    request_head_change(CHANGE_HEAD__ACTION__REMOVE, box->identity.name);
    later(NULL, a_while_ms(), add_back, box);
}

static void transfer(void)
{
    request_head_change(CHANGE_HEAD__ACTION__TRANSFER, some_head()->identity.name);
}

/* Always the same head, as the runbook demands. Most of these are rightly refused. */
static void take_over(void)
{
    request_takeover("head1");
}

static void strike(void *unused)
{
    static const struct {
        const char *name;
        void (*inject)(void);
        int weight;
    } faults[] = {
        {"fault: a head crashes", crash_head, 16},
        {"fault: all heads lose power", crash_all_heads, 2},
        {"fault: a relay crashes", crash_relay, 3},
        {"fault: an agent crashes", crash_agent, 5},
        {"fault: a node goes off", crash_node, 5},
        {"fault: a daemon freezes", freeze, 8},
        {"fault: partition", partition, 10},
        {"fault: one-way partition", partition_one_way, 5},
        {"fault: partial partition", partition_partly, 5},
        {"fault: loss, delay and reordering", degrade_network, 8},
        {"fault: links are reset", reset_some_link, 5},
        {"fault: a disk fills", fill_disk, 3},
        {"fault: a disk slows or recovers", slow_disk, 5},
        {"fault: a clock jumps", jump_clock, 3},
        {"fault: a wipe is tried", wipe_head, 6},
        {"fault: a removal is tried", remove_head, 6},
        {"fault: a transfer is tried", transfer, 5},
        {"fault: a CPU slows or recovers", slow_cpu, 8},
        {"fault: a node cannot launch", break_node, 8},
        {"fault: a corruption is tried", corrupt_head, 6},
    };
    int64_t choice = between(0, 121);

    (void)unused;
    if (sim.calm)
        return;
    if (chance(40))
        take_over();
    if (chance(25))
        upgrade_head();
    ARRAY_EACH (fault, faults) {
        if ((choice -= fault->weight) < 0) {
            trace("%s", fault->name);
            cover(fault->name);
            fault->inject();
            return;
        }
    }
}

static void strike_now_and_then(void *unused)
{
    strike(unused);
    if (!sim.calm)
        later(NULL, between(50, 1000), strike_now_and_then, unused);
}

void provoke(void)
{
    if (!sim.calm && chance(15)) {
        cover("faults aimed at an election, snapshot or change of members");
        later(NULL, between(0, 8), strike, NULL);
    }
}

void start_faults(void)
{
    later(NULL, between(0, 800), strike_now_and_then, NULL);
}

void end_faults(void)
{
    sim.calm = true;
    heal(NULL);
    mend_network(NULL);
    finish_upgrade();
    EACH_BOX (box) {
        box->frozen = box->disk_full = box->slow_disk = box->slow_cpu = false;
        start_daemon(box);
    }
}
