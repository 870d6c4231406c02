"""From an empty data folder to a first answer, as the README tells it."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.gateway import PASSWORD, http
from tests.support.provider import Reply


def test_from_the_one_time_link_to_an_answer(new_gateway, provider, page, tmp_path):
    provider.listings["/api/tags"] = {"models": [{"name": "qwen3-coder:30b"}]}
    provider.script(Reply("The first answer."))
    env = {name: value for name, value in new_gateway.env.items() if not name.endswith("_API_KEY")}
    new_gateway.env = env | {"OLLAMA_HOST": provider.url}
    new_gateway.manage("migrate")
    new_gateway.manage("catalog", "starter")
    with new_gateway:
        link = re.search(r"http://\S+/setup/\w+", new_gateway.log.read_text())[0]
        page.goto(link)
        page.get_by_label("Email").fill("Admin@example.com")
        page.get_by_label("Password").fill("password")
        page.get_by_role("button", name="Create admin").click()
        page.get_by_text("too common").wait_for()
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create admin").click()
        page.get_by_role("button", name="Create key").click()
        exported = dict(re.findall(r"export (\w+)=(\S+)", page.locator("#new-key").inner_text()))
        assert http.get(link).status_code == 404

        bridge = [Path(sys.executable).with_name("tollbridge"), "run", "Hello"]
        env |= exported | {"TOLLBRIDGE_HOME": str(tmp_path / "home")}
        (tmp_path / "project").mkdir()
        done = subprocess.run(
            bridge, env=env, cwd=tmp_path / "project", capture_output=True, text=True, input=""
        )
        assert done.stdout.strip() == "The first answer.", done.stderr

        page.get_by_role("button", name="Sign out").click()
        page.goto(new_gateway.url + "/admin/")
        assert "/accounts/login/" in page.url
        page.get_by_label("Email").fill("ADMIN@example.com")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign In").click()
        page.wait_for_url(new_gateway.url + "/admin/")

    new_gateway.log.unlink()
    with new_gateway:
        assert "/setup/" not in new_gateway.log.read_text()
        assert "Traceback" not in http.get(new_gateway.url + "/no-such-page").text
