"""A stand-in for GitHub on loopback: the comments of its API, and git for a private repository."""

import base64
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USERS = {
    "writer": {"login": "github-actions[bot]", "type": "Bot"},
    "personal": {"login": "maintainer", "type": "User"},
}
REFUSED = {"message": "Resource not accessible by integration"}


class GitHub(ThreadingHTTPServer):
    def __init__(self, world):
        super().__init__(("127.0.0.1", 0), Handler)
        self.world = world
        self.url = f"http://127.0.0.1:{self.server_port}"
        stranger = {"login": "stranger", "type": "User"}
        self.comments = [{"id": 0, "user": stranger, "body": "<!-- lsp-recorder --> by a person"}]
        self.faults = []  # the status and headers of the next writes, which still take effect
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        credentials = self.headers.get("Authorization", "").partition(" ")[2]
        if ".git/" in self.path:
            self.serve_git(base64.b64decode(credentials).decode(), body)
        elif self.path == "/user":
            self.answer(
                *((200, USERS["personal"]) if credentials == "personal" else (403, REFUSED))
            )
        elif self.command == "GET":
            self.answer(200, self.server.comments)
        elif credentials in USERS:
            self.write_comment(USERS[credentials], json.loads(body))
        else:
            self.answer(403, REFUSED)

    do_POST = do_PATCH = do_GET

    def write_comment(self, user, body):
        comments = self.server.comments
        if self.command == "POST":
            comments.append({"id": len(comments), "user": user, **body})
        else:
            comments[int(self.path.rpartition("/")[2])].update(body)
        status, headers = self.server.faults.pop(0) if self.server.faults else (200, {})
        self.answer(status, {}, headers)

    def serve_git(self, credentials, body):
        if credentials != "x-access-token:writer":
            return self.answer(401, {})
        path, _, query = self.path.partition("?")
        env = self.server.world.env | {
            "GIT_PROJECT_ROOT": str(self.server.world.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "writer",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=env, stdout=subprocess.PIPE)
        return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
