"""Which files a change can bring an error to."""

from lsp_recorder.languages.registry import language_of
from lsp_recorder.record.workspace import Workspace
from lsp_recorder.review.reach.error_reach import ErrorReach
from lsp_recorder.review.subject import Subject
from lsp_recorder.servers.table import SERVERS

FILES = {
    "pyproject.toml": "",
    "shop/__init__.py": "from shop.lib import rate as rate\n",
    "shop/lib.py": (
        "def rate() -> int:\n    return 1\n\n\ndef guess():\n    return 2\n\n\n"
        "class Cart:\n    def __init__(self) -> None:\n        self.size = 0\n\n"
        "    def empty(self) -> None:\n        pass\n"
    ),
    "inferred.py": "from shop import rate\n\n\ndef due():\n    return rate()\n",
    "declared.py": "import inferred\n\n\ndef bill() -> int:\n    return inferred.due()\n",
    "far.py": "from declared import bill\n\nbill()\n",
    "guessing.py": "from shop.lib import guess as other\n\nother()\n",
    "maker.py": "from shop.lib import Cart\n\n\ndef make() -> Cart: ...\n",
    "holder.py": "from maker import make\n\nmake().size\n",
    "lib.ts": "export default function (): number {\n  return 1;\n}\nconst own = 1;\n",
    "user.ts": 'import anything from "./lib";\nanything();\n',
    "other.ts": "export const own = 2;\n",
}
CASES = [
    ("shop/lib.py", "return 1", "return ''", ""),
    ("shop/lib.py", "return 2", "return ''", "guessing.py"),
    ("shop/lib.py", "rate() -> int", "rate() -> str", "shop/__init__.py inferred.py declared.py"),
    ("shop/lib.py", "size = 0", "size = ''", "holder.py"),
    ("shop/lib.py", "__init__(self)", "__init__(self, a)", "maker.py holder.py"),
    ("shop/lib.py", "        pass\n", "        pass\n\n    def fill(self): ...\n", ""),
    (
        "shop/__init__.py",
        "from shop.lib import rate as rate",
        "",
        "shop/lib.py inferred.py declared.py",
    ),
    ("lib.ts", "(): number", "(a: 1): number", "user.ts"),
    ("lib.ts", "own = 1", "own = ''", ""),
    ("pyproject.toml", "", "[tool.ty]", "*"),
    ("far.py", "import bill", "import *", "*"),
]


def test_a_change_reaches_as_far_as_a_type_can_follow_it(world):
    project = world.project(files=FILES, init=False)
    base = project.head()
    for path, old, new, expected in CASES:
        project.git("checkout", "-qf", "--detach", base)
        project.write(path, FILES[path].replace(old, new))
        project.commit()

        suffix = ".ts" if path.endswith(".ts") else ".py"
        server = next(each for each in SERVERS if suffix in each.extensions)
        sources = [each for each in FILES if each.endswith(suffix)]
        subject = Subject.of_commits(Workspace.at(project.root), [project.head()])
        reached = ErrorReach(subject, server, language_of(f"a{suffix}"), sources).files()
        wanted = sources if expected == "*" else expected.split()
        assert {*reached} - {path} == {*wanted} - {path}, (path, new)
