import json

from tests.support.browser import page_of
from tests.support.player import Player
from tests.support.world import PROCESS

MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b>"


def test_the_page_in_a_real_browser(project):
    agent = Player(project, MARKUP)
    agent.edit(
        "shop/pricing.py",
        "list[int])",
        f"list[int], tax: int)  # {MARKUP}\n".replace(")  #", ",  #") + ")",
    )
    agent.commit()
    [first] = [
        line for line in map(json.loads, project.note().split("\n")) if line.get("tool") == "Bash"
    ]
    more = "".join(
        json.dumps({**first, "id": f"s{n}", "command": f"echo step-{n}-"}) + "\n"
        for n in range(5000)
    )
    agent.stop()
    project.git("notes", "--ref", PROCESS, "append", "-F-", stdin=more)
    project.cli("review", "--format", "html", "-o", "../review.html")
    project.cli("report", "--format", "html", "-o", "../report.html")

    backgrounds = set()
    for name, scheme in (("report", "dark"), ("review", "light")):
        with page_of(project.world.folder / f"{name}.html", scheme) as page:
            assert page.locator("blockquote").inner_text() == MARKUP
            assert page.locator("img, b").count() == 0
            assert page.locator("article h2").all_inner_texts() == [
                "Intent",
                "Process",
                "Reasoning",
                "Verification",
            ]
            assert "written by Edit" in page.locator("tr.added .evidence").first.inner_text()
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            if name == "review":
                assert (
                    page.locator("svg g.bad").text_content().strip()
                    == "shop/cart.py:5unseen, now an error"
                )
                page.keyboard.press("/")
                page.keyboard.type("step-4321-")
                assert page.locator("output").inner_text() == "1 of 5004 steps"
                for key in ("Tab", "Tab", "Space"):
                    page.keyboard.press(key)
                assert page.locator("#steps > li:not([hidden])").count() == 0
            assert page.troubles == []
    assert len(backgrounds) == 2
