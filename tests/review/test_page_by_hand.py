"""The page, scrolled by wheel and clicked where the pointer is."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import page_of
from tests.support.player import Player
from tests.support.world import SHOP, World

pytestmark = pytest.mark.matrix

FILLER = "".join(f"LINE_{n} = {n}\n" for n in range(400))
USER = f"from shop.pricing import total\n{FILLER}DUE = total([1])\n"
FAILED = "FAILED test_fee.py::test_fee - assert 1 == 2\n1 failed in 0.1s"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """A broken signature with nine callers, a changed constant, a failed test and a false claim."""
    world = World(tmp_path_factory.mktemp("page"))
    files = {f"shop/user_{n}.py": USER for n in range(7)}
    files |= {"shop/_utils.py": USER, "limits.py": f"MOST = 1\n{FILLER}", "ty.toml": ""}
    files["report.py"] = "import limits\n\nprint(limits.MOST)\n"
    project = world.project(files={**SHOP, **files})
    agent = Player(project, "Charge tax")
    agent.read("shop/cart.py")
    agent.read("limits.py", 1, 10)
    agent.edit("shop/pricing.py", "list[int])", "list[int], tax: int)")
    limits = project.read("limits.py").replace("MOST = 1", "MOST = 2")
    agent.write("limits.py", limits.replace("LINE_399 = 399\n", "LINE_399 = 399\nLAST = 0\n"))
    agent.write("shop/big.py", FILLER)
    for number in range(40):
        agent.ran(f"echo step-{number}")
    agent.ran("ruff check", "All checks passed!")
    agent.ran("pytest", FAILED, status=1)
    agent.commit("Tax")
    agent.stop("All tests pass.")
    project.cli("review", "--format", "html", "-o", "../review.html")
    project.write("README.md", "By hand\n")
    project.commit("By hand")
    project.cli("review", "--format", "html", "-o", "../bare.html")
    return world.folder / "review.html", world.folder / "bare.html"


def top_of(element):
    element.page.wait_for_timeout(350)  # the page settles, and saves its place
    return element.bounding_box()["y"]


def wheel_to(element, top=400):
    page = element.page
    page.mouse.move(page.viewport_size["width"] / 2, 450)
    for _ in range(5):
        if abs(distance := top_of(element) - top) < 30:
            break
        page.mouse.wheel(0, distance)
    return top_of(element)


def click(element):
    """Without Playwright's own scrolling."""
    box = element.bounding_box()
    element.page.mouse.click(box["x"] + 8, box["y"] + min(box["height"] / 2, 9))


def is_uncovered(element):
    top_of(element)
    return element.evaluate(
        """each => {
            const box = each.getBoundingClientRect()
            const found = [box.left + 3, box.right - 3].map(x => document.elementFromPoint(x, box.top + 5))
            return found.every(other => each.contains(other))
        }"""
    )


def file_on(page, path):
    return page.locator(f"details.file:has(> summary > code:text-is('{path}'))")


@pytest.mark.parametrize("way_back", ["button", "browser"])
def test_back_from_a_closed_fold_gives_the_link_its_place_and_the_focus(pages, way_back):
    with page_of(pages[0]) as page:
        link = page.locator("#uses a", has_text="shop/cart.py:5")
        fold = page.locator("#uses summary").first
        wheel_to(fold)
        click(fold)
        for each in (link, page.locator("#steps a", has_text="limits.py:2-10").first, link, link):
            before = wheel_to(each)
            click(each)
            assert is_uncovered(page.locator(".line:target"))
            page.mouse.wheel(0, 900)
            top_of(each)
            click(page.locator("#back")) if way_back == "button" else page.go_back()
            assert abs(top_of(each) - before) < 3
            expect(each).to_be_focused()
        assert page.troubles == []


def test_a_reload_and_closing_a_file_by_its_header_keep_the_place(pages):
    with page_of(pages[0]) as page:
        big = file_on(page, "shop/big.py")
        header, line = big.locator("summary").first, big.locator(".line").nth(200)
        wheel_to(header)
        click(header)
        before = wheel_to(line)
        page.reload()
        assert abs(top_of(line) - before) < 3

        before = top_of(header)
        click(header)
        assert not line.is_visible() and abs(top_of(header) - before) < 3


@pytest.mark.parametrize("width", [320, 375])
def test_on_a_phone_nothing_is_cut_or_covered_after_a_jump(pages, width):
    with page_of(pages[0], width=width) as page:
        link = page.locator("#verdict .entry", has_text="pytest failed").locator(".to-step").first
        wheel_to(link)
        click(link)
        step = page.locator("#steps > li:target")
        assert "pytest failed" in step.text_content() and is_uncovered(step)
        assert all(map(is_uncovered, page.locator("#bar :is(a, button)").all()))
        assert page.evaluate("document.documentElement.scrollWidth") <= width

        click(page.locator("#show-files"))
        click(page.locator("#index a", has_text="limits.py"))
        assert is_uncovered(file_on(page, "limits.py").locator("summary").first)


def test_the_keys_go_through_the_findings_and_the_list_of_files_stays_at_hand(pages):
    with page_of(pages[0]) as page:
        expect(page.locator("#position")).to_have_text("13 findings")
        visited = []
        for _ in range(13):
            page.keyboard.press("n")
            target = page.locator(":target")
            assert is_uncovered(target) and is_uncovered(page.locator("#index a").first)
            visited.append(target.get_attribute("id"))
        assert len(set(visited)) == 13 and "limits.MOST" in target.inner_text()
        expect(page.locator("#index [aria-current]", has_text="report.py")).to_be_visible()

        page.keyboard.press("p")
        assert page.locator(":target").get_attribute("id") == visited[-2]
        expect(page.locator("#position")).to_have_text("12 of 13")


def test_problems_count_their_places_show_the_unseen_first_and_link_to_their_steps(pages):
    with page_of(pages[0]) as page:
        cause = page.locator("#verdict .entry").first
        shown = cause.inner_text()
        assert "9 calls are broken" in shown and shown.count("Error: ") == 1
        assert shown.index("never saw") < shown.index("_utils.py") and "shop/cart.py" not in shown

        link = cause.locator("a", has_text="_utils.py")
        assert link.evaluate("each => getComputedStyle(each).textDecorationLine") == "none"
        link.hover()
        assert link.evaluate("each => parseFloat(getComputedStyle(each).textUnderlineOffset)") > 4

        claim = page.locator("#verdict .entry", has_text="The agent said").locator(".to-step")
        wheel_to(claim)
        click(claim)
        assert "All tests pass." in page.locator("#steps > li:target").text_content()

        colour = "each => getComputedStyle(each).backgroundColor"
        for mark in ("broken", "doubted"):
            legend, line = page.locator(f".legend .{mark}"), page.locator(f".line.{mark}").first
            assert legend.evaluate(colour) == line.evaluate(colour)


def test_a_margin_has_the_request_names_a_partial_read_and_links_to_its_first_place(pages):
    with page_of(pages[0]) as page:
        first, again = file_on(page, "limits.py").locator("aside").all()
        assert "Asked Charge tax" in first.inner_text()
        assert "read limits.py, lines 1-10 of 401" in first.inner_text()
        wheel_to(again)
        click(again.locator("a"))
        assert page.locator(".line:target .text").inner_text() == "MOST = 2"
        assert is_uncovered(first.locator(".said").first)


def test_the_filter_stays_under_the_pointer_and_tells_tests_from_lint(pages):
    with page_of(pages[0]) as page:
        page.locator("#verdict .to-step").first.click()
        shown = page.locator("#steps > li:visible")
        for label in page.locator("#filters label").all():
            before = top_of(label), label.bounding_box()["x"]
            if label.inner_text().strip() != "Lint":
                click(label)
            assert (top_of(label), label.bounding_box()["x"]) == pytest.approx(before, abs=2)
        [step] = shown.all_text_contents()  # and not the test run that the link led to
        assert "ruff check passed" in step

        page.locator("#verdict .to-step").first.click()
        assert is_uncovered(page.locator("#steps > li:target"))


def test_a_commit_with_no_record_begins_with_that_and_says_what_a_record_is(pages):
    with page_of(pages[1]) as page:
        assert page.locator("h1").inner_text() == "This commit has no record."
        assert "what an agent was asked" in page.locator(".banner p").inner_text()
