"""A scratch home with an emptied environment, and real repositories in it."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from lsp_recorder.store.error_log import logged
from tests.support import forked, hand_over, toolchains

ROOT = Path(__file__).parents[2]
NODE_BIN = ROOT / "tests/node/node_modules/.bin"
AGENTS_BIN = ROOT / "tests/node/agents/node_modules/.bin"
NEWER_BIN = ROOT / "tests/node/newer/node_modules/.bin"
RECORDER = str(Path(sys.executable).parent / "lsp-recorder")
PROCESS = "lsp-recorder-process"

SHOP = {
    "shop/__init__.py": "",
    "shop/pricing.py": "def total(prices: list[int]) -> int:\n    return sum(prices)\n",
    "shop/cart.py": (
        "from shop.pricing import total\n\n\n"
        "def checkout(prices: list[int]) -> str:\n    return str(total(prices))\n"
    ),
    "README.md": "A shop.\n",
    ".gitignore": "build/\n__pycache__/\n.env\n",
}


class World:
    """Only the programs that a test offers are on its PATH, besides the system's own."""

    def __init__(self, folder, forks=True):
        self.folder = Path(folder).resolve()
        self.home = self.folder / "home"
        self.bin = self.folder / "bin"
        self.launcher = self.home / ".local/state/lsp-recorder/launcher"  # of the global set-up
        # The job changes notes at a time of its own, so only the tests about it have it on.
        self.symbols = False
        self.forks = forks  # see forked.py. A benchmark must pay for a real start.
        for each in (self.home, self.bin, self.folder / "tmp"):
            each.mkdir()
        for program in ("git", "node", "make", "sed"):
            (self.bin / program).symlink_to(shutil.which(program))
        (self.bin / "lsp-recorder").symlink_to(RECORDER)
        self.script("python3", f'exec {sys.executable} "$@"')
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "TMPDIR": str(self.folder / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
            "CLAUDE_CODE_MANAGED_SETTINGS_PATH": str(self.folder / "managed"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        if forks:
            self.env |= {"TEST_HAND_OVER": hand_over.__file__, "TEST_FORKS": forked.address()}
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
            '[protocol "file"]\nallow = always\n[advice]\ndetachedHead = false\n'
        )

    def start_for_real(self):
        """For a test that watches, limits or kills the worker's process."""
        self.env.pop("TEST_FORKS", None)

    @property
    def has_own_recorder(self):
        """Whether a test has put another installation first on PATH."""
        found = shutil.which("lsp-recorder", path=self.env["PATH"])
        return not found or os.path.realpath(found) != os.path.realpath(RECORDER)

    def offer(self, *programs):
        folders = [
            NODE_BIN,
            Path(sys.executable).parent,
            AGENTS_BIN,
            NEWER_BIN,
            toolchains.BIN,
            os.environ["PATH"],
        ]
        for program in programs:
            found = shutil.which(program, path=os.pathsep.join(map(str, folders)))
            assert found, f"{program} is missing: run `make setup-matrix`"
            if not (self.bin / program).exists():
                (self.bin / program).symlink_to(found)

    def script(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def symbol_jobs(self):
        """The running jobs of this world's own repositories."""
        jobs = []
        for process in psutil.process_iter(["cmdline"]):
            words = process.info["cmdline"] or []
            if words[-2:-1] == ["symbols"] and words[-1].startswith(f"{self.folder}/"):
                jobs.append(process)
        return jobs

    def close(self):
        for job in self.symbol_jobs():
            with suppress(psutil.NoSuchProcess):
                job.terminate()

    def bugs(self):
        """The product carries on after a failure of its own. No test may pass over one."""
        stores = [*self.folder.glob("*/.git/lsp-recorder"), *self.folder.glob("*/lsp-recorder")]
        return [bug for store in stores for bug in logged(store, "bug")]

    def project(self, name="shop", files=SHOP, init=True):
        project = Project(self, self.folder / name)
        project.root.mkdir(parents=True)
        project.git("init", "-q")
        for path, text in files.items():
            project.write(path, text)
        project.commit("Open the shop")
        if init:
            project.cli("init")
        return project

    def set_up_globally(self, *options, settings=""):
        """Gives the folder above the projects."""
        above = Project(self, self.folder)
        above.write("home/.config/lsp-recorder/settings.toml", f"symbols = false\n{settings}")
        above.cli("init", "--global", *options)
        return above

    def offer_jujutsu(self):
        self.offer("jj")
        self.env |= {"JJ_USER": "Dev", "JJ_EMAIL": "jj@example.com", "JJ_EDITOR": "true"}

    def clone(self, source, name, *options):
        Project(self, self.folder).git("clone", "-q", *options, str(source), name)
        return Project(self, self.folder / name)

    def bare(self, name="remote.git"):
        Project(self, self.folder).git("init", "-q", "--bare", name)
        return Project(self, self.folder / name)


class Project:
    def __init__(self, world, root):
        self.world = world
        self.root = Path(root)
        self.store = self.root / ".git/lsp-recorder"

    def at(self, path):
        return Project(self.world, (self.root / path).resolve())

    def run(self, *command, status=0, env=None, stdin="", timeout=300):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.root,
            env={**self.world.env, **(env or {})},
            input=stdin,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            timeout=timeout,
        )
        assert status in (None, done.returncode), f"{command}: {done.stdout}{done.stderr}"
        return done

    def sh(self, line, **options):
        return self.run("bash", "-c", line, **options)

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout.strip()

    def cli(self, *arguments, status=0, env=None, stdin="", timeout=300):
        # Some variables count only as Python starts.
        if env or self.world.has_own_recorder or not self.world.forks:
            done = self.run("lsp-recorder", *arguments, status=None, env=env, stdin=stdin)
        else:
            words = [str(word) for word in arguments]
            done = forked.run_forked(words, self.root, self.world.env, stdin, timeout)
        assert status in (None, done.returncode), f"{arguments}: {done.stdout}{done.stderr}"

        if arguments[:1] == ("init",) and not done.returncode and self.store.is_dir():
            settings = self.store / "settings.toml"
            self.configure(settings.read_text() if settings.exists() else "")
        return done

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--format", "json", **options).stdout)

    def report(self, *name):
        return self.json("report", *name)

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def commit(self, message="Work", *paths):
        self.git("add", "-A", *paths)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.head()

    def head(self, name="HEAD"):
        return self.git("rev-parse", name)

    def note(self, commit="HEAD", ref=PROCESS):
        return self.git("notes", "--ref", ref, "show", commit, status=None)

    def all_notes(self):
        """Every version of every note, as a reader of the refs' history would find them."""
        return self.git("log", "-p", "--text", "--glob=refs/notes/*")

    def configure(self, text):
        if not self.world.symbols and "symbols" not in text:
            text = f"symbols = false\n{text}"
        self.store.mkdir(exist_ok=True)
        (self.store / "settings.toml").touch(0o600)
        (self.store / "settings.toml").write_text(text)

    def wait_for_symbols(self):
        eventually(lambda: not any(self.store.glob("symbols/*")), seconds=200)
        eventually(lambda: not self.world.symbol_jobs())


def steps(report, kind, **wanted):
    return [
        step
        for step in report["process"]["steps"]
        if step["kind"] == kind and all(step.get(key) == value for key, value in wanted.items())
    ]


def prompts(report):
    return [prompt["text"] for prompt in report["intent"]["prompts"]]


def asked_for(project, place):
    """The prompt that `why` gives for a line."""
    return project.json("why", place)["prompt"]


def said(report):
    return [statement["text"] for statement in report["reasoning"]["statements"]]


def known_part(now, then):
    """Later releases may add keys."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_part(now[key], then[key]) for key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    return now


def everything_in(repository):
    return repository.git("cat-file", "--batch-all-objects", "--batch")


def session_ids(report):
    return [session["id"] for session in report["sessions"] if session["parent"] is None]


def places(locations, key="line"):
    return sorted((place["path"], place[key]) for place in locations)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def helper_of(project, word):
    """The proxy's processes are detached, but they run in this project's own folder."""
    for process in psutil.process_iter(["cwd", "cmdline"]):
        if process.info["cwd"] == str(project.root) and word in (process.info["cmdline"] or ()):
            return process
    return None


def files_under(folder):
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() or path.is_symlink()
    }


def passages(report):
    return [(each["role"], each["text"]) for each in report["reasoning"]["passages"]]
