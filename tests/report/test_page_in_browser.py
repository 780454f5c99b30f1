"""The HTML page in headless Chromium, driven over its DevTools pipe."""

import csv
import io
import json
import os
import re
import select
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from contests import COSTS, merged, payments, report

from support import Workspace

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --remote-debugging-pipe"
)
PATIENCE = 120  # seconds

CLASSES = ["<img src=a.png>", "</svg><b>$x$"]
ACTIONS = ["_<i>&lt;", '"><u id=u>']
GROUPS = ["<script>alert(1)</script>", "</table><iframe src=b.html>", "{{ 7 * 7 }}", "取引" * 60, "W" * 300]
BY = "<link rel=stylesheet href=c.css>"
CURRENCY = "</title><s>"

LOOK = """({
    text: document.body.innerText,
    plotTexts: [...document.querySelectorAll("svg text")].map(text => text.textContent),
    plots: [...document.querySelectorAll("figure:has(figcaption) svg[aria-label]")]
        .filter(svg => svg.getBBox().height > 0).length,
    intruders: [...document.body.querySelectorAll("script, img, iframe, link, b, i, u, s")]
        .map(element => element.localName),
    overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
})"""


@dataclass
class Visit:
    requests: list  # for anything but the page itself
    complaints: list
    seen: dict


class Browser:
    def __init__(self, process):
        self._process = process
        self._unread = b""
        self._events = []
        self._calls = 0

    def visit(self, path, width=1200):
        target = self.call("Target.createTarget", url="about:blank")
        session = self.call("Target.attachToTarget", **target, flatten=True)["sessionId"]
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable", session)
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", session, **screen)
        self._events.clear()
        self.call("Page.navigate", session, url=path.as_uri())
        while not self._heard("Page.loadEventFired"):
            self._receive()
        seen = self.call("Runtime.evaluate", session, expression=LOOK, returnByValue=True)["result"]["value"]
        urls = [event["request"]["url"] for event in self._heard("Network.requestWillBeSent")]
        complaints = self._heard("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")
        self.call("Target.closeTarget", **target)
        return Visit([url for url in urls if url not in (path.as_uri(), "data:,")], complaints, seen)

    def call(self, method, session=None, **params):
        self._calls += 1
        self.send({"id": self._calls, "method": method, "params": params, "sessionId": session})
        while (message := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def send(self, message):
        self._process.stdin.write(json.dumps({k: v for k, v in message.items() if v}).encode() + b"\0")

    def _heard(self, *methods):
        return [event["params"] for event in self._events if event.get("method") in methods]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium does not answer"
            chunk = self._process.stdout.read(1 << 16)
            assert chunk, "Chromium has quit"
            self._unread += chunk
        message, self._unread = self._unread.split(b"\0", 1)
        self._events.append(json.loads(message))
        return self._events[-1]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    # Chromium takes its orders on descriptor 3 and answers on 4.
    wrapper = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh"]
    with subprocess.Popen(
        [*wrapper, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        try:
            browser = Browser(process)
            yield browser
            browser.send({"id": -1, "method": "Browser.close"})
            process.wait(PATIENCE)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """With a hostile name wherever a user's files can put one."""
    work, table = Workspace(tmp_path_factory.mktemp("page")), io.StringIO()
    rows = [[1 - n / 100, n / 100, CLASSES[n * 37 % 100 < n], GROUPS[n % len(GROUPS)]] for n in range(100)]
    csv.writer(table).writerows([[*CLASSES, "y", BY], *rows])
    work.write("<b>.csv", table.getvalue())
    costs = {"classes": CLASSES, "actions": ACTIONS, "costs": [[0, 2], [9, 1]], "currency": CURRENCY}
    work.write("costs.yaml", json.dumps(costs))
    work.run(f"report '<b>.csv' -c costs.yaml --label y --by '{BY}' -o page.html")
    return work.folder / "page.html"


@pytest.fixture(scope="module")
def comparisons(tmp_path_factory):
    """Challengers, a sweep, drift and a backtest, with the same hostile names."""
    work = Workspace(tmp_path_factory.mktemp("comparisons"))
    frame = payments(900, days=40).rename(columns={"exact": CLASSES[0], "poor": CLASSES[1]})
    costs = COSTS | {"constraints": {BY: {"sum": 'action == "check"', "at_most": 5, "per": "day"}}}
    options = {"label": "y", "by": "day", "sweep": {"fee": [1, 3]}, "reference": report(payments(shift=2))}
    found = report(frame, costs=costs, versus=[f"fraud={CLASSES[0]}", CLASSES[1]], **options)
    merged(work, found, output="page.html")
    return work.folder / "page.html"


def spoiled(page, folder, markup, keep_policy=False):
    text = page.read_text("utf-8").replace("<main>", f"<main>{markup}")
    if not keep_policy:
        text = re.sub('<meta http-equiv="Content-Security-Policy".*', "", text)
    (path := folder / "spoiled.html").write_text(text, "utf-8")
    return path


@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_stands_alone_and_fits(browser, page, width):
    visit = browser.visit(page, width)
    assert (visit.requests, visit.complaints) == ([], [])
    assert visit.seen["plots"] == 4
    assert not visit.seen["overflows"]


def test_hostile_names_are_shown_as_text(browser, page):
    seen = browser.visit(page).seen
    assert seen["intruders"] == []
    for name in [*CLASSES, *ACTIONS, *GROUPS, BY, CURRENCY, "<b>.csv"]:
        assert name in seen["text"]
    assert all(name in " ".join(seen["plotTexts"]) for name in (CLASSES[1], *ACTIONS))


@pytest.mark.parametrize("width", [360, 1200])
def test_comparisons_stand_alone_fit_and_keep_names_as_text(browser, comparisons, width):
    visit = browser.visit(comparisons, width)
    assert (visit.requests, visit.complaints, visit.seen["intruders"]) == ([], [], [])
    assert visit.seen["plots"] == 11
    assert not visit.seen["overflows"]
    assert CLASSES[1] in visit.seen["plotTexts"]
    assert all(name in visit.seen["text"] for name in [*CLASSES, BY])


def test_the_policy_would_stop_a_script(browser, page, tmp_path):
    script = "<script>document.write('script ' + 'ran')</script>"
    assert "script ran" in browser.visit(spoiled(page, tmp_path, script)).seen["text"]
    guarded = browser.visit(spoiled(page, tmp_path, script, keep_policy=True))
    assert "script ran" not in guarded.seen["text"]
    assert "Content Security Policy" in str(guarded.complaints)


def test_each_check_notices_a_spoiled_page(browser, page, tmp_path):
    markup = f'{CLASSES[0]}<script>missing()</script><p style="min-width: 3000px">wide</p>'
    visit = browser.visit(spoiled(page, tmp_path, markup))
    assert visit.requests == [(tmp_path / "a.png").as_uri()]
    assert "missing is not defined" in str(visit.complaints)
    assert visit.seen["intruders"] == ["img", "script"]
    assert visit.seen["overflows"]
