"""Real servers through the real proxy, with no agent."""

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tests.support.wire import PYRIGHT, TYPESCRIPT, Client, span
from tests.support.world import RECORDER, places, steps

ODD = "a b@c+d[e](f)é日,&=#"


@pytest.fixture
def project(world):
    world.offer("pyright-langserver", "typescript-language-server")
    return world.project()


def columns(locations):
    return sorted((place["path"], place["line"], place["column"]) for place in locations)


def test_pyright_locations_are_exact_in_odd_text_and_odd_names(project):
    project.write(
        f"{ODD}.py",
        '\ufeffimport shop.pricing as p; p.total([])\r\nx = 1\ry = "😀日本\f\u2028", p.total([])\r\n',
    )
    with Client(project, PYRIGHT) as client:
        client.open("shop/pricing.py")
        client.diagnostics("shop/pricing.py")
        client.ask("references", "shop/pricing.py", 0, 4)
    [lookup] = steps(project.report(), "lookup")
    assert columns(lookup["results"])[:2] == [(f"{ODD}.py", 1, 29), (f"{ODD}.py", 2, 22)]
    assert not lookup["indexing"]
    assert lookup["server"] == "pyright 1.1.414"


@pytest.mark.parametrize("is_open", [True, False])
def test_typescript_locations_are_exact_after_a_bom_and_a_line_separator(project, is_open):
    project.write("tsconfig.json", "{}")
    project.write("fmt.ts", "export function fmt() {}\n")
    project.write(f"{ODD}.ts", '\ufeffimport { fmt } from "./fmt";\n/* 😀\u2028 */ fmt();\n')
    links = {"textDocument": {"definition": {"linkSupport": True}, "publishDiagnostics": {}}}
    with Client(project, TYPESCRIPT, links) as client:
        client.open("fmt.ts")
        if is_open:
            client.open(f"{ODD}.ts")
        client.ask("hover", "fmt.ts", 0, 17)
        client.diagnostics("fmt.ts")
        client.ask("references", "fmt.ts", 0, 17)
    cold, warm = steps(project.report(), "lookup")
    assert columns(warm["results"]) == [
        (f"{ODD}.ts", 1, 10),
        (f"{ODD}.ts", 2, 10),
        ("fmt.ts", 1, 17),
    ]
    assert (cold["indexing"], warm["indexing"]) == (True, False)
    assert cold["signature"] == "function fmt(): void"


def test_every_kind_of_lookup_that_pyright_answers(project):
    project.write(
        "shop/cart.py", project.read("shop/cart.py") + "\n\nclass Cart: ...\n\n\ncart = Cart()\n"
    )
    project.commit()
    nested = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}
    with Client(project, PYRIGHT, nested) as client:
        client.open("shop/cart.py")
        client.diagnostics("shop/cart.py")
        client.ask("declaration", "shop/cart.py", 4, 15)
        client.ask("typeDefinition", "shop/cart.py", 10, 0)
        client.ask("definition", "shop/cart.py", 4, 11)
        client.ask("definition", "shop/cart.py", 1, 0)
        client.ask("documentSymbol", "shop/cart.py", 0, 0)
        client.request("workspace/symbol", {"query": "checkout"})
        [item] = client.ask("prepareCallHierarchy", "shop/cart.py", 3, 4)
        client.request("callHierarchy/outgoingCalls", {"item": item})
    declared, typed, builtin, nothing, outline, symbols, _, calls = steps(
        project.report(), "lookup"
    )
    assert columns(declared["results"]) == [("shop/pricing.py", 1, 5)]
    assert columns(typed["results"]) == [("shop/cart.py", 8, 7)]
    assert {place["path"] for place in builtin["results"]} == {"<typeshed>/builtins.pyi"}
    assert (nothing["status"], nothing["results"]) == ("answered", [])
    assert [place["name"] for place in outline["results"]] == ["checkout", "prices", "Cart", "cart"]
    assert (symbols["op"], places(symbols["results"])) == ("symbol", [("shop/cart.py", 4)])
    assert ("shop/pricing.py", 1, 5) in columns(calls["results"])
    assert ("shop/cart.py", 5, 16) in columns(calls["related"])
    assert declared["duration_ms"] > 0


def lives(report):
    return {
        item["message"].split('"')[1]: (item["origin"], item["fate"])
        for item in report["process"]["diagnostics"]
    }


def test_a_session_of_the_proxy_alone_is_linked_with_the_life_of_each_error(project):
    project.write("app.py", "print(old)\nprint(older)\n")
    project.commit()
    with Client(project, PYRIGHT) as client:
        client.open("app.py")
        client.diagnostics("app.py", errors=2)
        client.save("app.py", "print(brief)\nprint(old)\nprint(older)\n")
        client.diagnostics("app.py", errors=3)
        project.write("app.py", "print(new)\nprint(old)\n")
        client.change(
            "app.py", {"range": span(0, 6, 5), "text": "new"}, {"range": span(2, 0, 99), "text": ""}
        )
        client.save("app.py", "print(new)\nprint(old)\n")
        client.diagnostics("app.py", errors=2)
        client.close("app.py")
        client.diagnostics("app.py", errors=0)
    project.commit()
    report = project.report("HEAD")
    assert report["process"]["files_written"] == ["app.py"]
    assert lives(report) == {
        "old": ("start", "open"),
        "older": ("start", "fixed"),
        "brief": ("edit", "fixed"),
        "new": ("edit", "open"),
    }


def test_pulled_diagnostics_and_an_error_fixed_behind_the_servers_back(project):
    project.write("app.py", "value = 1\n")
    project.commit()
    pull = {"textDocument": {"diagnostic": {"dynamicRegistration": True}}}
    with Client(project, PYRIGHT, pull) as client:
        client.open("app.py")
        client.ask("diagnostic", "app.py", 0, 0)
        client.save("app.py", "value = 1\nkept = 2\nprint(typo)\n")
        answer = client.ask("diagnostic", "app.py", 0, 0)
        client.ask("diagnostic", "app.py", 0, 0, previousResultId=answer["resultId"])
    project.sh("sed -i s/typo/value/ app.py")
    project.commit()
    report = project.report("HEAD")
    assert lives(report) == {"typo": ("edit", "unknown")}
    assert len(steps(report, "diagnostics")) == 2


def test_a_closed_file_that_changed_behind_the_server_is_not_given_the_wrong_text(project):
    with Client(project, PYRIGHT) as client:
        client.open("shop/cart.py")
        client.diagnostics("shop/cart.py")
        project.sh("sed -i '1i # in cents' shop/pricing.py")
        client.ask("definition", "shop/cart.py", 4, 15)
    [lookup] = steps(project.report(), "lookup")
    assert lookup["stale"]
    assert (lookup["results"][0]["text"], lookup["results"][0]["blob"]) == ("unknown", None)


def test_a_symlinked_root_gives_the_same_paths(world, project):
    (world.folder / "link").symlink_to(project.root)
    with Client(type(project)(world, world.folder / "link"), PYRIGHT) as client:
        client.open("shop/cart.py")
        client.ask("definition", "shop/cart.py", 4, 15)
    assert places(steps(project.report(), "lookup")[0]["results"]) == [("shop/pricing.py", 1)]


async def test_a_pygls_client_gets_the_same_answer_with_and_without_the_proxy(project):
    answers = []
    for command in (PYRIGHT, [RECORDER, "proxy", "--", *PYRIGHT]):
        client = LanguageClient("test", "1")
        await client.start_io(*command, cwd=project.root, env=project.world.env)
        folder = types.WorkspaceFolder(project.root.as_uri(), "shop")
        await client.initialize_async(
            types.InitializeParams(types.ClientCapabilities(), workspace_folders=[folder])
        )
        client.initialized(types.InitializedParams())
        item = types.TextDocumentItem(
            f"{folder.uri}/shop/cart.py", "python", 1, project.read("shop/cart.py")
        )
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        question = types.DefinitionParams(
            types.TextDocumentIdentifier(item.uri), types.Position(4, 15)
        )
        answers.append(await client.text_document_definition_async(question))
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
    assert answers[0] == answers[1]
    assert answers[0][0].uri.endswith("pricing.py")


def test_an_answer_that_spans_two_worktrees_tells_them_apart(project):
    project.git("worktree", "add", "-q", "side")
    project.write("side/extra.py", "from shop.pricing import total\ntotal([])\n")
    with Client(project, PYRIGHT) as client:
        client.open("shop/pricing.py")
        client.diagnostics("shop/pricing.py")
        client.ask("references", "shop/pricing.py", 0, 4)

    [lookup] = steps(project.report(), "lookup")
    found = places(lookup["results"])
    assert ("<another worktree>/extra.py", 2) in found
    own = [place for place in found if not place[0].startswith("<")]
    assert own == [("shop/cart.py", 1), ("shop/cart.py", 5), ("shop/pricing.py", 1)]
