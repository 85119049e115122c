"""Writes the stubs of `lockstep.ml`, from the installed PySpark's source.

Type checkers and editors cannot see the names and the keywords that the package takes from PySpark
when it runs. Run this with PySpark 4 and Ruff after DropInsTest has changed the package.
"""

import ast
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pyspark.ml

OURS = Path(__file__).resolve().parent / "src/lockstep/ml"
STOCK = Path(pyspark.ml.__file__).parent
NOTICE = "# Written by python/write_stubs.py."
ADDED = "ranks: int | None = None, options: Options | None = None"


def stubs() -> dict[Path, str]:
    """Returns the text of each stub. `connect` is left out, since PySpark has deprecated it."""
    files = [file.relative_to(STOCK) for file in sorted(STOCK.rglob("*.py"))]
    return {
        OURS / file.with_suffix(".pyi"): tidy("\n".join([NOTICE, *stub(file)]))
        for file in files
        if file.parts[0] != "connect" and (file.stem == "__init__" or file.stem[0] != "_")
    }


def stub(file: Path) -> Iterator[str]:
    module = ".".join(["pyspark.ml", *file.with_suffix("").parts]).removesuffix(".__init__")
    stock = ast.parse((STOCK / file).read_text())
    defined = [
        node.name
        for node in stock.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.name.startswith("_")
    ]
    if module == "pyspark.ml":
        yield from package()
    elif (OURS / file).exists():
        yield from with_drop_ins(module, stock, defined, ast.parse((OURS / file).read_text()))
    else:
        yield f"from {module} import *"
        listed = exported(stock) or defined
        yield from (f"from {module} import {n} as {n}" for n in defined if n not in listed)


def exported(module: ast.Module) -> list[str]:
    for node in module.body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return list(ast.literal_eval(node.value))
    return []


def package() -> Iterator[str]:
    for name in pyspark.ml.__all__:
        yield f"from {'lockstep' if name.islower() else 'pyspark'}.ml import {name} as {name}"
    for node in ast.parse((OURS / "__init__.py").read_text()).body:
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("lockstep.ml."):
            yield from (f"from {node.module} import {n.name} as {n.name}" for n in node.names)
    yield "_DROP_INS: list[type]"


def with_drop_ins(
    module: str, stock: ast.Module, defined: list[str], ours: ast.Module
) -> Iterator[str]:
    drop_ins = {node.name: node for node in ours.body if isinstance(node, ast.ClassDef)}
    # All that an annotation or a base class could need. Ruff removes the rest.
    for node in [*ast.walk(stock), *ours.body]:
        if isinstance(node, ast.ImportFrom) and node.module != "__future__":
            yield ast.unparse(node)
    yield "from typing_extensions import Self\nfrom lockstep._drop_in import Options"
    yield from (f"from {module} import {n} as {n}" for n in defined if n not in drop_ins)
    for node in stock.body:
        if isinstance(node, ast.ClassDef) and node.name in drop_ins:
            drop_in = drop_ins[node.name]
            yield f"class {node.name}({', '.join(map(ast.unparse, drop_in.bases))}):"
            has_ranks = bool(drop_in.decorator_list)
            yield from (f"    {line}" for line in (methods(node) if has_ranks else ["..."]))


def methods(stock: ast.ClassDef) -> Iterator[str]:
    """Yields what takes `ranks` too, and what PySpark declares to return its own class."""
    found = {node.name: node for node in stock.body if isinstance(node, ast.FunctionDef)}
    for name, method in found.items():
        if name in ("__init__", "setParams"):
            result = "None" if name == "__init__" else "Self"
            yield f"def {name}({ast.unparse(method.args)}, {ADDED}) -> {result}: ..."
        elif name.startswith("set"):
            yield f"def {name}({ast.unparse(method.args)}) -> Self: ..."
    yield from ("@classmethod", "def load(cls, path: str) -> Self: ...")


def tidy(text: str) -> str:
    name = f"--stdin-filename={OURS}/stub.pyi"
    for command in (["check", "--fix-only", "--unsafe-fixes"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--quiet", "--no-cache", name]
        text = subprocess.run(ruff, input=text, text=True, capture_output=True, check=True).stdout
    return text


if __name__ == "__main__":
    for path, content in stubs().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content)
