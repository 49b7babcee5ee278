"""What real servers do not do on demand, through the real proxy."""

import sys

import pytest

from tests.support.wire import PUPPET, Client, span
from tests.support.world import ROOT, eventually, places, steps


def pricing(client, line=0, character=4):
    return {"uri": client.uri("shop/pricing.py"), "range": span(line, character)}


def test_a_body_that_is_not_json_costs_only_itself(project):
    with Client(project, PUPPET) as client:
        client.ask(
            "definition", "shop/cart.py", 4, 15, first=["not json"], result=[pricing(client)]
        )
        assert client.wait(lambda message: "raw" in message) == {"raw": b"not json"}
    report = project.report()
    assert places(steps(report, "lookup")[0]["results"]) == [("shop/pricing.py", 1)]
    assert "no JSON object" in report["gaps"][0]


def test_a_servers_request_may_share_the_id_of_a_pending_one(project):
    with Client(project, PUPPET) as client:
        own = {"id": 2, "method": "workspace/configuration", "params": {"items": [{}]}}
        assert (
            client.post(
                "textDocument/definition",
                {**client.at("shop/cart.py", 4, 15), "first": [own], "silent": True},
            )
            == 2
        )
        client.wait(lambda message: message.get("method") == own["method"])
        client.make_server({"id": 2, "result": pricing(client)})
    assert places(steps(project.report(), "lookup")[0]["results"]) == [("shop/pricing.py", 1)]


def test_errors_cancelled_unanswered_and_unreadable_answers_each_show_as_such(project):
    with Client(project, PUPPET) as client:
        silent = {**client.at("shop/cart.py", 4, 15), "silent": True}
        client.ask("definition", "shop/cart.py", 4, 15, error={"code": -32603, "message": "boom"})
        client.ask("definition", "shop/cart.py", 4, 15, error={"code": -32800, "message": "stop"})
        client.notify("$/cancelRequest", {"id": client.post("textDocument/hover", silent)})
        client.post("textDocument/definition", silent)
        client.ask("definition", "shop/cart.py", 4, 15, result=[pricing(client, line=-1)])

    def of_lookups(key):
        return [step[key] for step in steps(project.report(), "lookup")]

    expected = ["error", "cancelled", "cancelled", "unanswered", "unreadable"]
    eventually(lambda: of_lookups("status") == expected)  # one is settled only as the relay ends
    assert "ok" not in of_lookups("outcome")


def test_a_crash_is_never_read_as_no_callers_or_no_errors(project):
    with Client(project, PUPPET) as client:
        client.open("shop/cart.py")
        client.post(
            "textDocument/references",
            {**client.at("shop/cart.py", 4, 15), "context": {"includeDeclaration": True}, "die": 1},
        )
        assert client.process.wait(30) == 1
    # The relay outlives the server by a moment, and the gap is noted when it ends.
    eventually(lambda: "it stopped before it had answered" in project.cli("report").stdout)
    text = project.cli("report").stdout
    assert "references unanswered" in text
    assert "we saw no language server check its edits" in text


def test_an_answer_during_indexing_is_marked(project):
    def progress(kind):
        return {
            "method": "$/progress",
            "params": {"token": 1, "value": {"kind": kind, "title": "Indexing"}},
        }

    with Client(project, PUPPET) as client:
        client.ask(
            "references", "shop/cart.py", 4, 15, first=[progress("begin")], result=[pricing(client)]
        )
        client.ask(
            "references", "shop/cart.py", 4, 15, first=[progress("end")], result=[pricing(client)]
        )
        client.ask("references", "shop/cart.py", 4, 15, result=[pricing(client)])
    assert [step["indexing"] for step in steps(project.report(), "lookup")] == [True, True, False]


@pytest.mark.parametrize(("encoding", "character"), [("utf-8", 13), ("utf-16", 7), ("utf-32", 6)])
def test_the_negotiated_encoding_is_used(project, encoding, character):
    project.write("e.py", "'😀日本',name\n")
    with Client(project, PUPPET, result={"capabilities": {"positionEncoding": encoding}}) as client:
        client.ask(
            "hover", "e.py", 0, character, result={"contents": "a \ud83d\n\nIts documentation."}
        )
    [lookup] = steps(project.report(), "lookup")
    assert (lookup["symbol"], lookup["at"]["column"], lookup["signature"]) == (
        "name",
        7,
        "a \ud83d",
    )
    assert "a \\ud83d" in project.cli("report", "--steps").stdout


def test_type_hierarchy_streamed_results_and_other_uri_spellings(project):
    with Client(project, PUPPET) as client:
        item = {"name": "A", "kind": 5, **pricing(client), "selectionRange": span(1, 4)}
        client.request("typeHierarchy/subtypes", {"item": item, "result": [item]})
        spelled = {**pricing(client), "uri": f"file://localhost{project.root}/shop/%70ricing.py"}
        part = {"method": "$/progress", "params": {"token": "t", "value": [spelled]}}
        client.ask(
            "references", "shop/cart.py", 4, 15, partialResultToken="t", first=[part], result=[]
        )
        client.request(
            "textDocument/hover",
            {"textDocument": {"uri": "file://C:\\a\\b.py"}, "position": span(0, 0)["start"]},
        )
    subtypes, streamed, windows = steps(project.report(), "lookup")
    assert places(subtypes["results"]) == [("shop/pricing.py", 2)]
    assert places(streamed["results"]) == [("shop/pricing.py", 1)]
    assert (streamed["at"]["text"], windows["at"]["text"]) == ("disk", "unknown")
    assert windows["at"]["path"] == "<outside>/b.py"


def test_decoding_goes_on_after_an_edit_inside_a_surrogate_pair(project):
    with Client(project, PUPPET) as client:
        client.open("e.py", "😀 = 1\nname = 2\n")
        client.change("e.py", {"range": span(0, 0, 1), "text": "\n"})
        client.ask("hover", "e.py", 2, 1)
    assert steps(project.report(), "lookup")[0]["symbol"] == "name"


@pytest.mark.parametrize("versioned", [True, False])
def test_late_diagnostics_go_to_their_own_version_or_are_unknown(project, versioned):
    with Client(project, PUPPET) as client:
        client.open("app.py", "bad\n")
        client.save("app.py", "good = 1\nbad\n")
        client.publish("app.py", (0, "late"), **({"version": 1} if versioned else {}))
    project.commit()
    [item] = project.report("HEAD")["process"]["diagnostics"]
    assert (item["commit_line"], item["text"]) == (
        (2, "server") if versioned else (None, "unknown")
    )
    assert item["fate"] == "unknown"


def test_clean_differs_from_no_data_and_repeats_change_nothing(project):
    with Client(project, PUPPET) as client:
        client.open("shop/cart.py")
        for _ in range(3):
            client.publish("shop/cart.py", version=1)
    assert [step["items"] for step in steps(project.report(), "diagnostics")] == [[]]
    assert "None reported, in 1 file" in project.cli("report").stdout


def test_of_two_equal_messages_the_one_that_went_is_the_fixed_one(project):
    with Client(project, PUPPET) as client:
        client.open("app.py", "bad(1)\nbad(2)\n")
        client.publish("app.py", (0, "same"), (1, "same"), version=1)
        client.save("app.py", "bad(2)\n")
        client.publish("app.py", (0, "same"), version=2)
    [first, _] = steps(project.report(), "diagnostics")
    assert [item["fate"] for item in first["items"]] == ["fixed", "open"]


def test_a_clean_set_for_an_older_text_is_not_reported_as_clean(project):
    with Client(project, PUPPET) as client:
        client.open("shop/cart.py")
        client.publish("shop/cart.py", version=1)
        client.save("shop/cart.py", "broken(\n")
    project.commit()
    text = project.cli("report", "HEAD").stdout
    assert "No diagnostics came after the last change to shop/cart.py" in text
    assert "None reported" not in text


def test_one_of_five_references_while_indexing_is_doubted_and_a_replay_waits(project):
    server = [sys.executable, str(ROOT / "tests/support/indexing_server.py")]
    project.configure(
        f'[[servers]]\nname = "slow"\ncommand = {server}\nextensions = {{".x" = "x"}}'
    )
    project.write("a.x", "name\n" * 5)
    project.commit()
    with Client(project, [*server, "--never-done"]) as client:
        client.open("a.x")
        client.wait(lambda message: message.get("method") == "$/progress")
        assert len(client.ask("references", "a.x", 0, 0)) == 1
        client.save("a.x", "name\n" * 5 + "other\n")
    project.commit()
    [replayed] = project.json("replay", status=1)["lookups"]
    assert (
        replayed["reason"]
        == "the server also gives a.x:2, a.x:3, a.x:4 and 1 more (it was marked as still indexing)"
    )
