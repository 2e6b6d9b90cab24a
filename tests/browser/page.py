"""Drives `plan --format html` in Chromium: page.py PLAYSIM. `tools/check-browser` installs what it needs."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)> <!-- & \u202e"
FILES = {
    "hosts": "[web]\nweb[01:40]\n[db]\ndb[1:3] user=robot\n",
    "site.yml": f"""
- name: "<b>Deploy</b>"
  hosts: all
  tasks:
    - {{name: "{HOSTILE}", debug: {{msg: "{HOSTILE}"}}}}
    - {{name: Log in, command: "login {{{{ user }}}}", when: user is defined}}
    - {{name: Install, apt: {{name: x, password: hunter2}}, when: "ansible_os_family == 'Debian'"}}
    - {{name: Refuse, fail: {{msg: retired}}, when: "inventory_hostname == 'db2'"}}
    - {{name: Tagged out, ping: , tags: never}}
""",
}


def check(page):
    rows, panel = page.locator("tbody tr:visible"), page.locator("#panel")
    expect(page.locator("thead th")).to_contain_text(["Task", "all", "web", "db"])
    expect(rows).to_have_count(5)

    rows.nth(1).locator("button").first.click()
    expect(panel).to_contain_text("</script><img src=x")
    assert page.locator("img, b").count() == 0

    # The keyboard alone, and a word beside each colour.
    for key in ["ArrowDown", "ArrowRight", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("✓ run")
    expect(panel).to_contain_text("_raw_params: 'login robot'")
    expect(panel).to_contain_text("runs on db1, db2, db3: `user is defined` is true")
    page.keyboard.press("Enter")
    expect(panel).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("End")
    expect(page.locator(":focus")).to_have_attribute("aria-label", "fail on 1 host, skip on 2 hosts")

    page.keyboard.press("/")
    page.keyboard.type("log")
    expect(rows).to_have_count(1)
    page.fill("#search", "")
    page.get_by_label("are not reached").check()
    expect(rows).to_have_count(6)
    for verdict in ["run", "skip", "maybe", "unreached"]:
        page.locator(f"input[value={verdict}]").uncheck()
    expect(rows).to_contain_text(["Refuse"])
    page.fill("#columns", "db2 web0*")
    expect(page.locator("thead th")).to_have_count(11)


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for name, text in FILES.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        command = [Path(sys.argv[1]).resolve(), "plan", "-i", "hosts", "site.yml", "--format", "html"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        assert done.returncode == 2 and b"hunter2" not in done.stdout, done.stderr
        file = Path(folder, "plan.html")
        file.write_bytes(done.stdout)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))
        backgrounds, events = set(), []
        for scheme in ["light", "dark"]:
            page = browser.new_page(color_scheme=scheme)
            for event in ["pageerror", "dialog", "console"]:
                page.on(event, lambda what: events.append(what))
            page.on("request", lambda request: request.url == file.as_uri() or events.append(request.url))
            page.goto(file.as_uri())
            check(page)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2 and not events, events
    print("ok: the page works in light and dark")


main()
