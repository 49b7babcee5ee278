"""A tree's definitions as its server outlines them, which needs no grammar."""

from lsp_recorder.code.finder import Finder
from lsp_recorder.code.outline import Declared, Definitions
from lsp_recorder.code.sources import Spot
from lsp_recorder.code.tree import Tree
from lsp_recorder.servers.launch import RefusedError


class Catalogue(Finder):
    tree: Tree

    def __init__(
        self, tree: Tree, is_thorough: bool = False, outlines: dict[str, Definitions] | None = None
    ) -> None:
        """`is_thorough` is for one question that someone waits for, and not for a whole commit.

        `outlines` can outlive it, since each of them knows the text that it is of.
        """
        super().__init__(tree)
        self._is_thorough = is_thorough
        self.files = set(tree.files)
        self.refused: set[str] = set()  # files about which a question got no answer
        self._outlines = {} if outlines is None else outlines

    async def outline(self, path: str) -> Definitions:
        content = self.tree.content(path)
        if path in self._outlines and self._outlines[path].content == content:
            return self._outlines[path]

        if path not in self.refused:
            try:
                answer = await self.tree.document_symbols(path)
            except RefusedError:
                self.refused.add(path)
            else:
                self._outlines[path] = Definitions(self.tree, path, answer, self._is_thorough)
                return self._outlines[path]
        return Definitions(self.tree, path, None)

    async def is_declaration(self, at: Spot, name: str) -> bool:
        return (await self.outline(at.path)).named_at(at.line, name) is not None

    async def declared_for(self, at: Spot, name: str) -> Declared | None:
        """The project's definition that a name stands for, unless that is a local."""
        for target in await self.targets(at):
            if target.path in self.files and (
                found := (await self.outline(target.path)).named_at(target.line, name)
            ):
                return found
        # Asked at a definition, some servers lead to its declaration, or nowhere.
        return (await self.outline(at.path)).named_at(at.line, name)
