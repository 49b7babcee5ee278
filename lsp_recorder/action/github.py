"""Keeps one comment on a pull request up to date."""

import json
import time
import urllib.request
from http.client import HTTPException
from itertools import count
from typing import Any
from urllib.error import HTTPError

from lsp_recorder.model.base import Json, RecorderError, parse_line

MARKER = "<!-- lsp-recorder -->"
_PAGE = 100
_WAITS = (1, 2, 4)  # seconds, before each new attempt
_LIMITED_SECONDS, _LONGEST_WAIT = 60, 180  # GitHub asks for a minute where it names no time


class ApiError(RecorderError):
    def __init__(self, cause: str, status: int = 0, wait: float | None = None) -> None:
        """`wait` is None if asking again will not help."""
        super().__init__(cause)
        self.status, self.wait = status, wait


class Comments:
    def __init__(self, api: str, repository: str, token: str) -> None:
        self._api = api
        self._issues = f"repos/{repository}/issues"
        self._token = token

    def put(self, number: int, text: str) -> None:
        """Each attempt looks for our comment first: one that failed may have posted it."""
        for least in _WAITS:
            try:
                return self._put(number, text)
            except ApiError as error:
                if error.wait is None or error.wait > _LONGEST_WAIT:
                    raise
                time.sleep(max(error.wait, least))
        return self._put(number, text)

    def _put(self, number: int, text: str) -> None:
        body = {"body": f"{MARKER}\n{text}"}
        if ours := self._ours_on(number):
            self._call("PATCH", f"{self._issues}/comments/{ours['id']}", body)
        else:
            self._call("POST", f"{self._issues}/{number}/comments", body)

    def _ours_on(self, number: int) -> Json | None:
        """Anyone can type the marker, so the comment must be by the token's owner."""
        login = self._login()
        for page in count(1):
            path = f"{self._issues}/{number}/comments?per_page={_PAGE}&page={page}"
            comments: list[Json] = self._call("GET", path)
            for comment in comments:
                user = comment.get("user") or {}
                is_ours = user.get("login") == login if login else user.get("type") == "Bot"
                if is_ours and (comment.get("body") or "").startswith(MARKER):
                    return comment
            if len(comments) < _PAGE:
                break
        return None

    def _login(self) -> str | None:
        """Of a personal token. A workflow's or an app's may not ask, and comments as a bot."""
        try:
            user = self._call("GET", "user")
        except ApiError as error:
            if error.wait is not None:
                raise
            return None
        return user.get("login") if isinstance(user, dict) else None

    def _call(self, method: str, path: str, body: Json | None = None) -> Any:
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        data = json.dumps(body).encode() if body else None
        request = urllib.request.Request(f"{self._api}/{path}", data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                return json.load(response)
        except HTTPError as error:
            raise _refusal(error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise ApiError(f"GitHub gave no answer: {error}", wait=0) from None


def _refusal(error: HTTPError) -> ApiError:
    message = str((parse_line(error.read()) or {}).get("message") or error.reason)
    after, reset = (error.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))

    wait: float | None = None
    if after.isdecimal():
        wait = int(after)
    elif error.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        wait = int(reset) - time.time()
    elif error.code == 429 or "rate limit" in message:
        wait = _LIMITED_SECONDS
    elif error.code >= 500:
        wait = 0
    return ApiError(f"GitHub answered {error.code}: {message[:200]}", error.code, wait)
