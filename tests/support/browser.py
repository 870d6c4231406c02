import contextlib
import os
from unittest import mock

from tests.support.needs import program


@contextlib.contextmanager
def browser_page():
    executable = program("chromium")
    from playwright.sync_api import sync_playwright

    # Playwright runs an event loop on this thread, which Django would take for async code.
    with mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"), sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=executable,
            args=["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        yield browser.new_context().new_page()
        browser.close()
