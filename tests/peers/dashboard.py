"""A page of Home Assistant's real front end."""

import json
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def open_page(ha, path):
    login = {"access_token": ha.token, "expires": 2**50, "hassUrl": ha.url, "clientId": f"{ha.url}/"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[_LOOPBACK_ONLY])
        page = browser.new_page(
            service_workers="block", color_scheme="dark", viewport={"width": 1400, "height": 620}
        )
        page.set_default_timeout(90_000)
        # Home Assistant would fetch these from its maker's servers.
        page.route("**/api/brands/**", lambda route: route.abort())
        page.add_init_script(f"localStorage.hassTokens = {json.dumps(json.dumps(login))}")
        page.goto(f"{ha.url}/{path}")
        yield page
