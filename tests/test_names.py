import ast
from importlib.metadata import version
from pathlib import Path

import nerlib


def test_type_checkers_and_dir_see_every_public_name():
    statements = ast.walk(ast.parse(Path(nerlib.__file__).read_text(encoding="utf-8")))
    imports = [each for each in statements if isinstance(each, ast.ImportFrom) and each.module.startswith("nerlib")]
    declared = {alias.asname: each.module for each in imports for alias in each.names}
    assert declared == {name: getattr(nerlib, name).__module__ for name in nerlib.__all__}
    assert set(dir(nerlib)) == {*declared, "__version__"}
    assert nerlib.__version__ == version("nerlib")
