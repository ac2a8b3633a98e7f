"""Prints each include and link that goes against the order of the tree's table in the docs."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
table = (root / "docs/architecture.md").read_text().partition("| folder of `lib`")[2]
rows = re.findall(r"^\| (`.*?) \|", table.partition("\n\n")[0], re.MULTILINE)
folders = re.findall(r"`(.*?)`", " ".join(rows))


def rank(path):
    """The place of the nearest folder in the table. What lies in none may use all."""
    places = (folders.index(str(p)) for p in Path(path).parents if str(p) in folders)
    return next(places, len(folders))


files = [
    (path.relative_to(tree), path.read_text())
    for tree in (root / "lib", root / "include/PtxOpt")
    for path in sorted(tree.rglob("*"))
    if path.suffix in (".h", ".cpp", ".txt")
]
homes = {name: path for path, text in files for name in re.findall(r"_library\((\w+)", text)}
for path, text in files:
    needs = re.findall(r'#include "PtxOpt/(.*)"', text)
    if path.suffix == ".txt":
        needs = [homes[word] for word in re.findall(r"\bPtxOpt\w+", text) if word in homes]
    for need in needs:
        if rank(need) > rank(path):
            print(path, "needs", need)
