"""What type checkers say in their errors, and the comments that silence them."""

import re

IGNORE_COMMENT = re.compile(
    rb"\b(?:type|pyright|ty|pyrefly): ?ignore\b|@ts-(?:ignore|expect-error|nocheck)\b"
)
UNRESOLVED_IMPORT = re.compile(
    r"""(?:^Import|Cannot find module|Cannot resolve imported module"""
    r"""|Could not find import of) ["'`]([^"'`]+)["'`]"""
)
ABOUT_A_CALL = re.compile(r"argument|parameter|overload", re.I)
