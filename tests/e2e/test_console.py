"""The web console in a browser: signing in, outages, and what holds on every page."""

import contextlib
import http.client
import http.server
import ssl
import threading

import pytest
from selenium.webdriver.common.keys import Keys

from browser import chromium
from cluster import BUILD, wait_for
from web import serving

ALICE = 61001
MARKUP = "<img src=x onerror=alert(1)>"


def test_an_admin_submits_sets_a_limit_and_watches_a_failover_by_keyboard_alone(trio):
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
        page.choose("Queues")
        page.await_text("New queue")
        page.choose("workq")
        page.await_text("kill_delay")
        page.type("max_run", "[u:PBS_GENERIC=3]" + Keys.ENTER)
        page.await_text("Change queue workq?")
        page.choose("Save")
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
        page.await_text("The token is revoked.")
        assert web.refusal("GET", "/me")[0] == 401
        assert page.complaints() == []


def test_an_outage_marks_figures_as_old_and_every_page_recovers(trio):
    trio.submit_gated()
    with chromium() as page:
        with serving(trio) as web:
            page.open(web)
            page.await_text("1 of 8")
            trio.kill(*trio.followers())
            page.await_text("No head leads. The figures on this page are old", "#outage")

            page.click("Nodes")
            page.await_text("Waiting for the cluster")
            page.driver.refresh()
            page.await_text("unreachable", ".head")
            trio.up()
            page.await_text("2 free")
            assert page.text("#outage") == ""
        page.await_text("The web server does not answer. The figures on this page", "#outage")

        with serving(trio, "--listen", web.address, "--no-link", UPTIME_SKEW=str(trio.top / "skew"),
                     LD_PRELOAD=str(BUILD / "lib/skewed.so"),
                     ASAN_OPTIONS="verify_asan_link_order=0"):
            wait_for(lambda: page.text("#outage") == "", "the figures to be current")
            trio.kill(*trio.followers())
            page.await_text("No head leads.", "#outage")
            (trio.top / "skew").write_text(str(16 * 60))  # past the tokens' grace
            page.await_text("your token cannot be checked", "#outage")
            trio.up()
            page.await_text("leads", "#pulse .badge.good")
            wait_for(lambda: page.text("#outage") == "", "the figures to be current")

            trio.kill(*trio.followers())
            page.click("Sign out")
            page.await_text("Sign in", "h2")
            page.await_text("the cluster has not revoked it")
            trio.up()
        assert page.complaints() == []


@pytest.mark.root
def test_a_script_outlives_its_token_and_all_tabs_have_one_identity(solo):
    solo.share_programs()
    with serving(solo) as web, chromium() as page:
        page.open(web, "submit")
        page.enter("script", "echo kept")
        page.enter("directory", str(solo.work))
        web.call("DELETE", "/me")
        page.await_text("What you have typed is kept.")
        page.enter("token", web.link.replace(web.token, solo.run("muster", "token")))
        assert page.value("script") == "echo kept"

        first = page.driver.current_window_handle
        page.driver.switch_to.new_window()
        page.driver.get(web.link.replace(web.token, solo.run("muster", "token", uid=ALICE)))
        page.await_text(str(ALICE), "#account")
        page.driver.switch_to.window(first)
        page.await_text(str(ALICE), "#account")
        page.click("Submit")
        page.await_text("1.muster", "h1")
        assert solo.job("1.muster")["euser"] == str(ALICE)


LEAST_CONTRAST = """
    const paint = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
    const luminance = (colour) => {
        paint.fillStyle = colour;
        paint.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
            .map((x) => x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return Math.min(...['good', 'warn', 'bad', 'odd', 'plain', 'accent'].map((tone) => {
        const badge = document.body.appendChild(document.createElement('span'));
        badge.className = `badge ${tone}`;
        const style = getComputedStyle(badge);
        const ratio = luminance(style.color) / luminance(style.backgroundColor);
        return Math.max(ratio, 1 / ratio);
    }));"""


def test_a_refresh_keeps_selection_and_focus_and_badges_can_be_read(solo):
    solo.submit("true", "-h", "-N", "chosen")
    with serving(solo) as web, chromium() as page:
        page.open(web, "jobs")
        page.driver.execute_script(
            "arguments[0].focus(); getSelection().selectAllChildren("
            "arguments[0].parentNode.nextSibling)", page.find("1.muster"))
        solo.submit("true", "-h", "-N", "newer")
        page.await_text("newer")
        assert page.driver.execute_script(
            "return [document.activeElement.innerText, getSelection().toString()]") == [
                "1.muster", "chosen"]
        for scheme in ("light", "dark"):
            page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
                "features": [{"name": "prefers-color-scheme", "value": scheme}]})
            assert page.driver.execute_script(LEAST_CONTRAST) >= 4.5


@contextlib.contextmanager
def tls_proxy(web, folder):
    """It serves the console under /hpc, and passes the Host header on."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.closing(http.client.HTTPConnection(web.address)) as link:
                link.request(self.command, self.path.removeprefix("/hpc"),
                             self.rfile.read(int(self.headers.get("Content-Length", 0))),
                             dict(self.headers))
                response = link.getresponse()
                self.send_response_only(response.status)
                for header in response.getheaders():
                    self.send_header(*header)
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(response.read())
        do_POST = do_GET

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/hpc/#token={web.token}"
        server.shutdown()


def test_the_console_works_over_its_own_tls_and_behind_a_proxy(solo):
    solo.run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-keyout", "key", "-out", "cert", "-subj", "/CN=web")
    with (serving(solo, "--cert", "cert", "--key", "key") as secure, serving(solo) as plain,
          tls_proxy(plain, solo.work) as proxied, chromium() as page):
        for number, link in enumerate((secure.link, proxied), 1):
            assert link.startswith("https:")
            page.driver.get(link)
            page.click("Jobs")
            page.click("Submit a job")
            page.enter("script", "#PBS -h\ntrue")
            page.click("Submit")
            page.await_text(f"{number}.muster", "h1")
        assert page.complaints() == []
