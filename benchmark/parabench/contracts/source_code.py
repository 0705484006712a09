"""A Python file, reduced to what can change how a class in it behaves."""

import ast
from functools import cache
from typing import NamedTuple

from parabench.util.files import digest

_KINDS_OF_PLUGIN = ("Extractor", "Method", "Metric", "Task")


class Import(NamedTuple):
    dots: int
    """0 for an absolute import."""
    names: tuple[str, ...]


class Behaviour(NamedTuple):
    hash: str
    imports: tuple[Import, ...]
    """Each dotted name that the code might import, inside functions too."""


@cache
def behaviour(source: bytes, only: str | None = None) -> Behaviour:
    """Comments, layout, docstrings and the help of options do not count.

    Given `only`, the name of a class, neither do the file's other plugins, unless they are mentioned.
    """
    tree = _WithoutProse().visit(ast.parse(source))
    if only:
        _drop_other_plugins(tree, only)
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [Import(0, tuple(alias.name.split("."))) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = tuple(node.module.split(".")) if node.module else ()
            imports += [Import(node.level, module), *(Import(node.level, (*module, each.name)) for each in node.names)]
    return Behaviour(digest(ast.unparse(tree)), tuple(imports))


class _WithoutProse(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Pass(self, node: ast.Pass) -> None:
        return None  # A docstring often takes its place.

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called = ast.unparse(node.func)
        if called in ("option", "pb.option", "parabench.option", "Field", "pydantic.Field"):
            node.args = node.args[:1]
            node.keywords = [word for word in node.keywords if word.arg not in ("help", "description")]
        return self.generic_visit(node)


def _drop_other_plugins(tree: ast.Module, only: str) -> None:
    """So that work on a method does not throw away the features of the extractor beside it."""
    others = {node.name: node for node in tree.body if _is_plugin(node) and node.name != only}  # type: ignore[attr-defined]
    kept = [node for node in tree.body if node not in others.values()]
    while mentioned := others.keys() & _names(kept):
        kept += [others.pop(name) for name in mentioned]
    unused = _names(list(others.values())) - _names(kept)
    tree.body = [node for node in tree.body if node in kept and not _imports_only(node, unused)]


def _is_plugin(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return not node.decorator_list and any(ast.unparse(base).endswith(_KINDS_OF_PLUGIN) for base in node.bases)
    return isinstance(node, ast.FunctionDef) and node.name.startswith("parabench_")


def _names(statements: list[ast.stmt]) -> set[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    variables = {node.id for node in nodes if isinstance(node, ast.Name)}
    return variables | {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def _imports_only(node: ast.stmt, names: set[str]) -> bool:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return False
    return all((alias.asname or alias.name.partition(".")[0]) in names for alias in node.names)
