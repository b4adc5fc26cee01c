"""Import-linter keeps the packages in layers. This does the same for the modules inside them."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import mdbrain


def imports_that_run(node):
    """Yield each dotted name that may be a module, from inside functions too, but not those only for type checkers."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_that_run(child)


def test_no_modules_import_each_other_in_a_circle():
    package = Path(mdbrain.__file__).parent
    imports = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts): set(
            imports_that_run(ast.parse(file.read_bytes()))
        )
        for file in package.rglob("*.py")
    }

    order = list(TopologicalSorter(imports).static_order())  # a CycleError names the circle

    assert order.index("mdbrain.errors") < order.index("mdbrain.store.store") < order.index("mdbrain.brain")
