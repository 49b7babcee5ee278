"""The files in which a tool's output names a place that is wrong.

shop/cart.py:5:12: error: …      the place, then the words
error[E0061]: …                  the words, then the place
  --> src/cart.rs:5:12
/work/shop/cart.ts               a heading over its lines
  5:12  error  …
Would reformat: shop/cart.py     a whole file
"""

import re

_FILE = r"[\w./@-]+\.\w{1,6}"
_PLACE = re.compile(
    rf'^ {{0,9}}(?:vet: |E +)?(?:--> |File "|Diff in )?({_FILE})(?:[:(]|", line | at line )\d'
)
_WHOLE_FILE = re.compile(rf"^(?:\[warn\]|[Ww]ould reformat:?) ({_FILE})$|^({_FILE}) \w+ ━")
_UNDER_A_HEADING = re.compile(r"^ +\d+:\d+ +error ")
_IS_NO_ERROR = re.compile(r"(?:^|[:-] )(?:warning|note|help|info|information|hint)\b|Warning: ")
# A package that is not installed. A relative path would be the project's own.
_LACKS_A_PACKAGE = re.compile(
    r"No module named|could not be resolved|Cannot resolve imported module|no required module"
    r"|Cannot find (?:implementation or library stub|(?:module|package) ['\"]\w|module ['\"]@\w)"
    r"|Library stubs not installed|missing go\.sum entry|Failed to resolve import \"[\w@]\w"
)


def files_named(output: str) -> list[str]:
    files = []
    heading, above = None, ""
    for line in output.split("\n"):
        words = above if "-->" in line[:13] else line
        if re.fullmatch(_FILE, line):
            heading = line
        elif found := _WHOLE_FILE.match(line):
            files.append(found[1] or found[2])
        elif _IS_NO_ERROR.search(words) or lacks_a_package(words):
            pass
        elif found := _PLACE.match(line):
            files.append(found[1])
        elif heading and _UNDER_A_HEADING.match(line):
            files.append(heading)
        above = line
    return list(dict.fromkeys(files))


def lacks_a_package(output: str) -> bool:
    return bool(_LACKS_A_PACKAGE.search(output))
