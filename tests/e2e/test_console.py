"""The web console in a browser, by keyboard alone."""

from selenium.webdriver.common.keys import Keys

from browser import chromium
from cluster import wait_for
from web import serving

MARKUP = "<img src=x onerror=alert(1)>"


def test_an_admin_submits_sets_a_limit_and_watches_a_failover(trio):
    with serving(trio) as web, chromium() as page:
        page.driver.get(web.link)
        page.await_text(f"{trio.leader()} leads", "#pulse")
        assert "token" not in page.driver.current_url

        page.choose("Jobs")
        page.await_text("No job matches.")
        page.choose("Submit a job")
        page.await_text("Submit a job", "h1")
        page.type("Script", f"echo '{MARKUP}'")
        page.type("Queue", "workq")
        page.type("Name", MARKUP)
        page.type("Directory", str(trio.work) + Keys.ENTER)
        page.await_text(MARKUP, "h1")
        page.await_text(MARKUP, "pre")
        page.await_text("exit status 0")
        assert page.driver.find_elements("css selector", "main img") == []

        page.choose("Settings")
        page.await_text("sched_trigger")
        page.choose("Queue workq")
        page.await_text("kill_delay")
        page.type("max_run", "[u:PBS_GENERIC=3]" + Keys.ENTER)
        page.await_text("The settings are saved.")
        assert "max_run = [u:PBS_GENERIC=3]" in trio.qmgr("list queue workq")

        page.choose("Nodes")
        page.await_text("2 free")
        page.choose("n2")
        page.await_text("Maintenance")
        page.type("Reason", "a new fan" + Keys.ENTER)
        trio.await_node("n2", "offline")

        for name, text in (("Schedule", "backfilled"), ("Usage", "Core-hours")):
            page.choose(name)
            page.await_text(text)

        page.choose("Overview")
        page.await_text("1 offline")
        old = trio.leader()
        trio.kill(old)
        new = wait_for(lambda: (leader := trio.leader()) != old and leader, "a new leader")
        page.await_text(new, ".head.leader")
        page.await_text("The cluster cannot lose another head.")
        trio.kill(new)
        page.await_text("No head leads.")
        page.await_text("not known")
        trio.up()
        page.await_text("The cluster can lose 1 more head.")

        page.choose("Sign out")
        page.await_text("Sign in", "h2")
        assert web.refusal("GET", "/me")[0] == 401
        assert page.complaints() == []
