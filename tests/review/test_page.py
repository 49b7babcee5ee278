"""The page, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import page_of
from tests.support.player import Player
from tests.support.world import PROCESS, SHOP

pytestmark = pytest.mark.matrix

MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b>"
FILLER = "".join(f"LINE_{n} = {n}\n" for n in range(400))
FILES = {
    **SHOP,
    "shop/invoice.py": f"from shop.pricing import total\n{FILLER}DUE = total([1])\n",
    "notes.txt": "Some notes\n",
    "old.txt": "Old\n",
    "run.sh": "true\n",
}


def page_for(project, *command):
    project.cli(*command, "--format", "html", "-o", "../page.html")
    return project.world.folder / "page.html"


def file_on(page, path):
    return page.locator(f"details.file:has(> summary > code:text-is('{path}'))")


@pytest.fixture
def branch(world):
    project = world.project(files=FILES)
    project.git("checkout", "-qb", "tax")
    agent = Player(project, "Charge tax")
    agent.read("shop/cart.py")
    agent.read("shop/invoice.py", 1, 10)
    agent.edit("shop/pricing.py", "list[int])", "list[int], tax: int)")
    agent.grep("afterwards")
    agent.commit("Tax")
    agent.prompt("Tidy up")
    agent.edit("shop/cart.py", "from", "# The cart\nfrom")
    agent.write("shop/big.py", f"{FILLER}LONG = '{'word ' * 100}end'\n")
    agent.bash("git mv notes.txt docs.txt && git rm -q old.txt && chmod +x run.sh")
    agent.commit("Tidy")
    return project


def test_a_reviewer_goes_from_a_finding_to_its_source_and_back(branch):
    with page_of(page_for(branch, "review", "main..HEAD")) as page:
        assert (
            page.locator("h1").inner_text().startswith("total now requires tax: 2 calls are broken")
        )
        ids = set(page.eval_on_selector_all("[id]", "all => all.map(each => `#${each.id}`)"))
        assert ids >= set(page.eval_on_selector_all("a", "all => all.map(each => each.hash)"))
        assert not re.search(r"\B--[a-z]", page.locator("main").text_content())

        link = page.locator("#verdict a", has_text="shop/invoice.py:402")
        link.focus()
        page.keyboard.press("Enter")
        target = page.locator(".line:target")
        assert target.locator(".text").inner_text() == "DUE = total([1])"
        assert target.get_attribute("class").split() == ["line", "unseen", "broken"]
        assert 0 <= page.locator("#bar").bounding_box()["y"] < target.bounding_box()["y"] < 900

        page.locator("#back").click()
        page.wait_for_url(re.compile(r"\.html$"))
        expect(page.locator("#back")).to_be_disabled()
        assert 0 < link.bounding_box()["y"] < 900

        invoice, cart = file_on(page, "shop/invoice.py"), file_on(page, "shop/cart.py")
        assert invoice.locator(".line.seen").count() == 10
        assert "saw 10 of 402 lines" in invoice.locator("summary").first.inner_text()
        assert cart.locator(".line.seen.broken .k").inner_text() == "return"
        assert page.locator("#uses .row.bad").count() == 2
        assert page.troubles == []


def test_beside_a_change_is_what_came_before_it_and_files_are_named_and_folded(branch):
    with page_of(page_for(branch, "report", "main..HEAD"), "dark", width=380) as page:
        story = file_on(page, "shop/pricing.py").locator("aside")
        assert story.locator("a").all_text_contents() == [
            "Written by Edit",
            "read shop/invoice.py, lines 1-10 of 402",
            "read shop/cart.py",
        ]
        story.locator("a").last.click()
        step = page.locator("#steps > li:target")
        assert "Read  shop/cart.py:1-5" in step.inner_text()
        step.locator("a").click()  # a line of the first commit, which the second has moved
        assert page.locator(".line:target .number").inner_text() == "2"

        index = " ".join(page.locator(".file > summary").all_inner_texts())
        assert all(words in index for words in ("renamed from", "deleted", "now executable"))
        big = file_on(page, "shop/big.py")
        assert not big.locator(".line").first.is_visible()
        big.locator("summary").first.click()
        assert "end'" not in big.locator(".line").last.inner_text()
        big.locator(".line summary").click()
        assert "end'" in big.locator(".line").last.inner_text()

        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 27)"
        assert page.troubles == []


def test_text_stays_text_and_the_filter_takes_words_in_any_order_and_survives_back(project):
    agent = Player(project, MARKUP)
    agent.edit("shop/pricing.py", "def total", f"# {MARKUP}\ndef total")
    agent.commit()
    lines = map(json.loads, project.note().split("\n"))
    [first] = [line for line in lines if line.get("tool") == "Bash"]
    more = [{**first, "id": f"s{n}", "command": f"echo step-{n}-"} for n in range(5000)]
    agent.stop()
    project.git("notes", "--ref", PROCESS, "append", "-F-", stdin="\n".join(map(json.dumps, more)))

    with page_of(page_for(project, "report", "HEAD")) as page:
        assert page.locator("blockquote").inner_text() == MARKUP
        assert page.locator(".line.added .text").inner_text() == f"# {MARKUP}"
        assert page.locator("img, b").count() == 0

        page.keyboard.press("/")
        page.keyboard.type("step-4321- echo")
        assert page.locator("output").inner_text() == "1 of 5006 steps"
        page.goto("about:blank")
        page.go_back()
        assert page.locator("[type=search]").input_value() == "step-4321- echo"
        assert page.locator("#steps > li:not([hidden])").count() == 1

        kinds = [box.get_attribute("value") for box in page.locator("#filters [checked]").all()]
        for key in ("/", *["Tab"] * (kinds.index("Commands") + 1), "Space"):
            page.keyboard.press(key)
        assert page.locator("#steps > li:not([hidden])").count() == 0
        assert page.troubles == []
