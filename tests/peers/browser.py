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
        for name, value in look.items():
            expect(self.page.locator("body")).to_have_attribute(f"data-{name}", value, timeout=PATIENCE_MS)
        if wordmark is not None:
            expect(self.page.locator("#wordmark")).to_have_text(wordmark, timeout=PATIENCE_MS)

    def looks(self):
        return self.page.evaluate("looks")

    def text(self):
        """What a person can read."""
        return self.page.inner_text("body")


@contextmanager
def open_face(link, width=800, height=480):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not installed; ./scripts/test installs it"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        face = Face(browser.new_page(viewport={"width": width, "height": height}))
        face.page.goto(link)
        yield face
        assert not face.errors
