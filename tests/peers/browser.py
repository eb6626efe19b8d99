"""Real Chromium, the one on PATH."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

# Notes every look, so that a test cannot miss a short one between two polls.
NOTE_LOOKS = """
window.looks = [];
new MutationObserver(() => {
    const wordmark = document.getElementById("wordmark")?.textContent;
    if (wordmark) looks.push({...document.body.dataset, wordmark});
}).observe(document, {subtree: true, attributes: true, childList: true});
"""
PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


class Face:
    def __init__(self, page):
        self.page = page
        self.errors, self.requests = [], []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._note_blocked)
        page.on("request", lambda request: self.requests.append(request.url))
        page.add_init_script(NOTE_LOOKS)

    def _note_blocked(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)

    def wait(self, wordmark=None, **look):
        """Until the page has this state, mood, expression or wordmark."""
        # The words may arrive before the character has loaded its theme.
        self.page.locator("svg.rig").wait_for()
        for name, value in look.items():
            expect(self.page.locator("body")).to_have_attribute(f"data-{name}", value)
        if wordmark is not None:
            expect(self.page.locator("#wordmark")).to_have_text(wordmark)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def set_hidden(self, hidden):
        """Headless Chromium never hides a tab, so this tells the page what a real one would."""
        self.page.evaluate(
            """(value) => {
                Object.defineProperty(document, "hidden", {value, configurable: true});
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    def looks(self):
        return self.page.evaluate("looks")

    def text(self):
        """What a person can read."""
        return self.page.inner_text("body")


@contextmanager
def chromium(*flags):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed; ./scripts/test installs it"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


@contextmanager
def face_in(browser, link, width=800, height=480, script=None, **options):
    """A face with storage of its own. `script` runs before the page's, and `options` are Playwright's."""
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        face = Face(context.new_page())
        if script:
            face.page.add_init_script(script)
        face.page.goto(link)
        yield face
        assert not face.errors
        # A context that closes takes its permissions away, and a live page would report a lost microphone.
        face.page.close()


@contextmanager
def open_face(link, width=800, height=480, **options):
    with chromium() as browser, face_in(browser, link, width, height, **options) as face:
        yield face
