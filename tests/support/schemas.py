import json

import jsonschema

from tests.support.world import ROOT

NOTE_SCHEMA = json.loads((ROOT / "docs/note.schema.json").read_text())


def check_notes(project, commit="HEAD"):
    validator = jsonschema.Draft202012Validator(NOTE_SCHEMA)
    for ref in ("lsp-recorder", "lsp-recorder-process"):
        for line in project.note(commit, ref).split("\n"):
            validator.validate(json.loads(line))
