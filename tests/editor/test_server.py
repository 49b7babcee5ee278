"""`lsp-recorder lsp`, asked by pygls's client."""

import re
from pathlib import Path
from urllib.parse import unquote, urlparse

from markdown_it import MarkdownIt

from tests.support.editor import Editor
from tests.support.player import Player

PRICING, CART = "shop/pricing.py", "shop/cart.py"
ASKED = "Charge tax on every order"


def test_a_hover_has_what_why_leads_with_and_stays_right_while_the_buffer_is_edited(taxed):
    taxed.write(PRICING, f"{taxed.read(PRICING)}\n\nBY_HAND = 1\n")
    taxed.commit("By hand")
    with Editor(taxed) as editor:
        editor.open(PRICING)
        words = editor.hover(PRICING, 4)
        assert words.startswith(f"**Asked** {ASKED}\n\n**Decided** Where does the rate come from")
        assert "Not chosen: A constant" in words and "a constant would be wrong abroad" in words
        assert "**Tests** No tests ran." in words and taxed.head("HEAD~")[:7] in words
        assert editor.hover(PRICING, 7) is None
        assert editor.lenses(PRICING) == [(1, f"Asked: {ASKED}")]

        edited = taxed.read(PRICING).replace("net = sum", "net = max")
        editor.type(PRICING, f"# One\n# Two\n{edited}")
        known = [line for line in range(1, 10) if editor.hover(PRICING, line)]
        assert known == [3, 5, 6]
        assert editor.hover(PRICING, 6) == words
        assert editor.lenses(PRICING) == [(3, f"Asked: {ASKED}")]


def test_each_run_of_lines_from_one_request_has_a_lens_in_a_file_of_any_language(world):
    project = world.project(files={"café menu.txt": "Old\r\nOlder\r\n"})
    agent = Player(project, "Add tea")
    agent.write("café menu.txt", "Tea\r\nGreen tea\r\nOld\r\nOlder\r\nIced tea\r\n")
    agent.stop()
    agent.prompt("Add cake")
    agent.edit("café menu.txt", "Old\r\n", "Cake\r\nOld\r\n")
    agent.commit()
    project.write("new.txt", "Not committed\n")
    with Editor(project) as editor:
        for path in ("café menu.txt", "new.txt", "../home/.gitconfig"):
            editor.open(path)
        assert editor.lenses("café menu.txt") == [
            (1, "Asked: Add tea"),
            (3, "Asked: Add cake"),
            (6, "Asked: Add tea"),
        ]
        assert "Add cake" in editor.hover("café menu.txt", 3)
        for path in ("new.txt", "../home/.gitconfig"):
            assert (editor.hover(path, 1), editor.lenses(path)) == (None, [])


def test_recorded_text_makes_no_link_image_tag_or_command(project):
    hostile = (
        "Fix [this](command:workbench.action.quit) ![x](http://example.com/x.png) "
        "<img src=x> <http://example.com> www.example.com a@example.com $(trash)"
    )
    agent = Player(project, hostile)
    agent.edit(PRICING, "sum", "max")
    agent.commit("[a](command:b) <b>")
    agent.stop(hostile)
    with Editor(project) as editor:
        editor.open(PRICING)
        words = editor.hover(PRICING, 2)
        [(_, title)] = editor.lenses(PRICING)

    shown = MarkdownIt("commonmark", {"html": True}).render(words)
    assert set(re.findall(r"<(\w+)", shown)) == {"p", "strong"}
    assert "&lt;img src=x&gt;" in shown and "$(" not in title
    assert not re.search(r"\w://|www\.|@\w", words)  # GitHub's Markdown makes links of these


def test_a_review_runs_when_asked_and_its_findings_follow_edits_dismissals_and_checkouts(taxed):
    with Editor(taxed) as editor:
        editor.open(CART)
        assert editor.hover(CART, 5) is None and not editor.findings(CART)
        assert taxed.json("log")["commits"][0]["problems"] == 0

        editor.act(CART, 1, "Review")
        assert editor.findings(CART) == [(5, "unseen-caller")]  # and not the type error again
        [cause] = editor.diagnostics[editor.uri(CART)][0].related_information
        assert (cause.location.uri, cause.location.range.start.line) == (editor.uri(PRICING), 0)
        assert "now requires" in cause.message

        editor.type(CART, f"# New\n{taxed.read(CART)}")
        editor.wait_for(lambda: editor.findings(CART) == [(6, "unseen-caller")])
        editor.type(CART, taxed.read(CART).replace("total(prices)", "total(prices, 0)"))
        editor.wait_for(lambda: not editor.findings(CART))
        editor.type(CART, taxed.read(CART))
        editor.wait_for(lambda: editor.findings(CART))

        taxed.git("checkout", "-q", "main")
        editor.wait_for(lambda: not editor.findings(CART))
        taxed.git("checkout", "-q", "tax")
        editor.wait_for(lambda: editor.findings(CART))

        editor.act(CART, 5, "Dismiss")
        assert not editor.findings(CART)
        assert taxed.json("log")["commits"][0]["problems"] == 0
        editor.act(CART, 1, "Open the page")
        [page] = editor.wait_for(lambda: editor.opened)
    assert "Dismissed in the editor" in Path(unquote(urlparse(page).path)).read_text()


def test_it_follows_sync_and_commits_in_a_clone_that_was_never_set_up(world, project):
    remote = world.bare()
    project.git("remote", "add", "origin", remote.root)
    agent = Player(project, "Take the dearest")
    agent.edit(PRICING, "sum", "max")
    agent.commit()
    project.git("push", "-q", "origin", "main")
    project.cli("sync")
    clone = world.clone(remote.root, "clone")

    with Editor(clone) as editor:
        editor.open(PRICING)
        assert editor.hover(PRICING, 2) is None
        clone.cli("sync", "--fetch")
        assert "Take the dearest" in editor.hover(PRICING, 2)
        editor.wait_for(lambda: editor.refreshes)

        clone.write(PRICING, clone.read(PRICING).replace("max", "min"))
        clone.commit("By hand")
        editor.type(PRICING, clone.read(PRICING))
        assert editor.hover(PRICING, 2) is None


def test_a_file_that_is_opened_through_a_link_has_its_findings_once(taxed):
    taxed.cli("review", "main..HEAD")
    (taxed.root / "link").symlink_to("shop")
    with Editor(taxed) as editor:
        editor.wait_for(lambda: editor.findings(CART))
        editor.open("link/cart.py")
        editor.wait_for(lambda: editor.findings("link/cart.py"))
        assert not editor.findings(CART)
