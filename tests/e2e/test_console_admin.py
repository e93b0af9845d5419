"""Settings, nodes, accounts and usage in the web console."""

import csv
import datetime
import time

import pytest

from cluster import BUILD, wait_for


def save(page, question, button="Save changes"):
    page.click(button)
    page.await_text(question, "dialog")
    page.click("Save")
    page.await_text("The settings are saved.")
    page.click("Dismiss")


def is_refused_by_the_form(page, name, text):
    page.enter(name, text)
    is_refused = bool(page.find(name).get_property("validationMessage"))
    page.enter(name, "")
    return is_refused


def test_settings_that_would_surprise_are_refused_or_questioned(solo, page):
    solo.await_state(solo.submit("true"), "F")
    page.go("settings")
    assert is_refused_by_the_form(page, "job_history_duration", "30")
    assert is_refused_by_the_form(page, "resources_max.*", "ngpus")
    page.enter("job_history_duration", "30d")
    save(page, "336:00:00")
    assert "job_history_duration = 720:00:00" in solo.qmgr("list server")

    wait_for(lambda: page.value("job_history_duration") == "720:00:00", "the form to be current")
    page.enter("job_history_enable", "False")
    page.enter("acl_users", "ann bob")
    page.click("Save changes")
    for warning in ("history loses 1 job at once", "until acl_user_enable is true",
                    '"ann bob" counts as one name'):
        page.await_text(warning, "dialog")
    page.click("Cancel")
    assert solo.job("1.muster") and "acl_users" not in solo.qmgr("list server")


def test_edits_outlive_a_change_of_page_and_another_admins_change_is_not_lost_unasked(solo, page):
    page.go("settings/workq")
    page.enter("Priority", "5")
    page.click("Nodes")
    page.await_text("Your edits are not saved yet.")
    page.click("Dismiss")
    solo.qmgr("set queue workq Priority = 7, kill_delay = 3")
    page.driver.back()
    assert page.value("Priority") == "5"
    page.click("Save changes")
    page.await_text("Priority has been set to 7 since", "dialog")
    solo.qmgr("set queue workq Priority = 8")
    page.click("Save")
    page.await_text("Priority has been set to 8 since", "dialog")
    page.click("Save")
    page.await_text("The settings are saved.")
    assert {"Priority = 5", "kill_delay = 3"} <= set(map(str.strip, solo.qmgr(
        "list queue workq").splitlines()))


def create(page, kind, name, **settings):
    page.go(f"settings?kind={kind}&new=true")
    for field, text in {"its name": name, **settings}.items():
        page.enter(field, text)
    save(page, f" {name}?", "Create")
    page.await_text(name, "h1")


def test_queues_accounts_and_reservations_are_made_shown_and_deleted(solo, page):
    create(page, "queues", "big", nodes="n2", enabled="True", started="True")
    create(page, "qos", "urgent", priority="5")
    user = solo.run("id", "-un").strip()
    create(page, "accounts", "lab", members=f"{user},idler", budget_core_hours="100")
    job = solo.submit("true", "-q", "big", "-A", "lab", "-l", "walltime=60")
    assert solo.await_state(job, "F")["exec_host"].startswith("n2/")
    page.go("accounts/lab")
    page.await_text("100.00", "[data-key=Budgets]")
    page.await_text("idler", "[data-key^=Members]")

    create(page, "reservations", "course", nodes="n1", duration="2h")
    page.go("schedule")
    page.await_text("Reservation course", ".lane")
    page.click("Reservation course")
    page.click("Delete this reservation")
    page.click("Delete")
    page.await_text("There is none.")

    page.go("settings/workq")
    page.click("Delete this queue")
    page.await_text("default_queue; change that first", "form [role=alert]")


def test_maintenance_keeps_a_nodes_comment_and_knows_that_it_is_down(solo, page):
    solo.qmgr('set server node_down_after = 2; set node n2 comment = "rack 7"')
    page.go("nodes/n2")
    page.enter("reason", "a new fan")
    page.click("Take into maintenance")
    page.await_text("n2 is in maintenance.")
    solo.kill("n2")
    solo.await_node("n2", "down,offline")
    page.go("")
    page.await_text("1 down, 1 offline")
    page.go("nodes")
    page.await_text("a new fan", ".map")
    page.go("nodes/n2")
    page.click("Return to service")
    page.await_text("n2 is out of maintenance, but still down.")
    assert "comment = rack 7\n" in solo.run("pbsnodes", "n2")


def test_the_schedule_shows_how_far_a_maintenance_has_got(solo, page):
    for node in "n1", "n2":
        solo.submit_gated("-l", f"host={node},walltime={node[1]}:00:00")
    solo.await_state("2.muster", "R")
    solo.run("muster", "maintain", "ALL", "--name", "kernel", "--detach")
    page.go("schedule")
    page.await_text("Maintenance kernel: draining\nMaintenance kernel: waiting", ".closure")
    solo.run("muster", "maintain", "--name", "kernel", "--cancel")
    wait_for(lambda: page.text(".closure") == "", "the maintenance to go")


def test_more_nodes_than_a_page_holds(solo, page):
    solo.run("muster", "apply", "-", stdin="".join(
        f"create node r{number:03} resources_available.ncpus = 4\n" for number in range(300)))
    page.go("nodes")
    wait_for(lambda: len(page.driver.find_elements("css selector", ".dense a")) == 302, "dots")
    page.go("schedule")
    page.await_text("r045")
    page.click("Next nodes")
    page.await_text("r046")
    page.click("First nodes")
    page.await_text("n1", ".timeline")


def test_usage_has_exact_totals_and_a_csv_in_which_names_stay_text(solo, page):
    for account in ("=1+1", 'a "b", c'):
        solo.await_state(solo.submit("true", "-A", account), "F")
    today = datetime.datetime.utcfromtimestamp(time.time() + 9 * 3600).date()
    page.go(f"usage?by=account&first={today - datetime.timedelta(400)}&last={today}")
    page.await_text("Total")
    assert page.text("tbody tr:last-child td:nth-child(5)") == "2"
    rows = csv.DictReader(page.download("Download as CSV", solo.top).read_text().splitlines())
    assert {row["account"]: row["jobs"] for row in rows} == {"'=1+1": "1", 'a "b", c': "1"}
    page.go(f"usage?first=2020-01-01&last={today - datetime.timedelta(2)}")
    page.await_text("No job has ended in this period.")


@pytest.mark.root
def test_usage_over_several_days_counts_each_job_on_the_day_of_its_end(solo, page):
    """The head's clock leaps ahead by two days before each job but the first."""
    today = datetime.datetime.utcfromtimestamp(time.time() + 9 * 3600).date()
    for days in (0, 2, 4):
        solo.kill("head1")
        solo.run("unshare", "--mount", "sh", "-ec", f"""mount -t tmpfs none /run
            echo {days * 86400} > /run/skew; LD_PRELOAD=$0 muster up --dir $1""",
                 BUILD / "lib/skewed.so", solo.directory, ASAN_OPTIONS="verify_asan_link_order=0")
        solo.await_state(solo.submit("true"), "F")
    page.await_text("You are signed out")
    page.enter("token", solo.run("muster", "token"))
    page.await_text("leads", "#pulse")
    for first, jobs in ((0, "3"), (2, "2"), (4, "1")):
        page.go(f"usage?first={today + datetime.timedelta(first)}"
                f"&last={today + datetime.timedelta(6)}")
        wait_for(lambda: page.text("tbody tr:last-child td:nth-child(5)") == jobs, f"{jobs} jobs")
