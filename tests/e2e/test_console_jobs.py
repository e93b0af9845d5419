"""Jobs in the web console."""

import datetime

from cluster import BUILD, wait_for


def test_a_mistake_on_a_phone_is_corrected_and_a_slurm_script_shows_its_steps(solo, page):
    page.driver.set_window_size(390, 700)
    page.go("submit")
    page.enter("script", "#PBS -l colour=red\ntrue")
    page.enter("directory", str(solo.work))
    page.click("Submit")
    page.await_text("there is no resource colour; there are", "form [role=alert]")
    page.enter("script", "#!/bin/sh\n#SBATCH -t 5 --mem=100\nsrun -J part seq 300000")
    page.click("Submit")
    page.await_text("0 part", "[data-key=Steps]")
    page.await_text("finished", "[data-key^=Attempts]")
    assert "00:05:00" in page.text("[data-key^=Used]")
    page.await_text("Only the last 1 MiB is shown.")
    assert page.download("Download", solo.top).read_text() == solo.read("slurm-1.out")

    submitted = datetime.datetime.strptime(solo.job("1.muster")["ctime"], "%c")
    assert "UTC" not in page.text("main")
    assert f"{submitted + datetime.timedelta(hours=9):%-I:%M:%S}" in page.text("dd[data-key=ctime]")


def test_an_uploaded_script_runs_as_windows_has_saved_it(solo, page):
    script = solo.top / "relax.sh"
    script.write_bytes("\ufeff#!/bin/sh\r\n#SBATCH -J relax\r\necho é $SLURM_JOB_NAME\r\n".encode())
    page.go("submit")
    page.find("script")
    page.driver.find_element("css selector", "[type=file]").send_keys(str(script))
    wait_for(lambda: "#SBATCH" in page.value("script"), "the file to be read")
    page.enter("directory", str(solo.work))
    page.click("Submit")
    solo.await_state(wait_for(lambda: solo.run("qselect", "-x").strip(), "the job"), "F")
    assert solo.read("slurm-1.out") == "é relax\n"


def test_a_release_says_what_still_holds_the_job_and_a_manager_can_lift_that(solo, page):
    first = solo.submit("true", "-h")
    job = solo.submit("true", "-h", "-W", f"depend=afterok:{first}")
    solo.run("qhold", "-h", "s", job)
    page.go(f"jobs/{job}")
    page.click("Release")
    page.await_text(f"Job {job} is still held.")
    page.click("Dismiss")
    page.click("Release the system hold")
    page.await_text(first, "#notices")
    assert "is released" not in page.text("#notices")
    page.click("Drop its dependencies")
    page.await_text(job, "dialog")
    page.click("Drop its dependencies")
    page.await_text("finished", ".badge")


def test_a_job_that_ends_with_history_off_is_seen_to_end(solo, page):
    solo.qmgr("set server job_history_enable = false")
    page.go("jobs/" + solo.submit_gated(then="exit 3"))
    page.await_text("running", "main .badge")
    solo.open_gate()
    page.await_text("The job has ended")
    assert page.text("h1 + .badge") == "failed (3)"


def test_an_array_leads_to_the_elements_that_failed_and_their_output(solo, page):
    array = solo.submit('echo "I am $PBS_ARRAY_INDEX"; [ $PBS_ARRAY_INDEX != 2 ]', "-J", "1-3")
    solo.await_state(array, "F")
    page.go(f"jobs/{array}")
    page.await_text("1[3].muster")
    page.click("Show those that failed")
    page.await_text("Show all")
    assert page.text("[data-key=Elements] td a") == "1[2].muster"
    page.click("1[2].muster")
    page.await_text("I am 2", "pre")


def test_jobs_are_paged_both_ways_from_the_newest_and_many_are_deleted_at_once(solo, page):
    def await_ids(first, last):
        wanted = [f"{id}.muster" for id in range(first, last - 1, -1)]
        wait_for(lambda: page.text("td a").split() == wanted, f"jobs {first} to {last}")

    solo.run(BUILD / "tests/load", "held", 120, 1)
    page.go("jobs")
    await_ids(120, 71)
    page.await_text("120 jobs")
    for button, ids in (("Older", (70, 21)), ("Older", (20, 1)), ("Newer", (70, 21))):
        page.click(button)
        await_ids(*ids)
    page.click("Select all on this page")
    page.click("Select 21.muster")
    page.click("Delete")
    page.await_text("49 jobs?", "dialog")
    page.click("Delete")
    page.await_text("49 of 49 jobs are deleted.")
    assert len(solo.run("qselect").split()) == 71

    page.go("jobs/" + (running := solo.submit_gated()))
    solo.run("qdel", running)
    page.await_text("deleted", "h1 + .badge")
