"""A signed-in browser, without the browser."""

import httpx
from django.test import Client

CSRF = "a" * 32


def session_for(url, user=None):
    cookies = {"csrftoken": CSRF}
    if user:
        client = Client()
        client.force_login(user)
        cookies["sessionid"] = client.cookies["sessionid"].value
    return httpx.Client(base_url=url, cookies=cookies, headers={"x-csrftoken": CSRF})
