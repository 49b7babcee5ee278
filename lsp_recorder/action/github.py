"""Keeps one comment on a pull request up to date."""

import json
import urllib.request
from itertools import count
from typing import Any

from lsp_recorder.model.base import Json

MARKER = "<!-- lsp-recorder -->"
_PAGE = 100


class Comments:
    def __init__(self, api: str, repository: str, token: str) -> None:
        self._issues = f"{api}/repos/{repository}/issues"
        self._token = token

    def put(self, number: int, text: str) -> None:
        body = {"body": f"{MARKER}\n{text}"}
        for page in count(1):
            comments = self._call("GET", f"{number}/comments?per_page={_PAGE}&page={page}")
            for comment in comments:
                # Anyone can type the marker. Only a bot's comment can be ours.
                if comment["body"].startswith(MARKER) and comment["user"]["type"] == "Bot":
                    self._call("PATCH", f"comments/{comment['id']}", body)
                    return
            if len(comments) < _PAGE:
                break
        self._call("POST", f"{number}/comments", body)

    def _call(self, method: str, path: str, body: Json | None = None) -> Any:
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"{self._issues}/{path}", data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.load(response)
