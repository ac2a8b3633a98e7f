"""Prints the global store of a report's page, and the lines that it came from."""

import json
import re
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
data = json.loads(re.search(r'>\s*(\{"files".*?)</script>', page, re.DOTALL)[1])
[(sass, line)] = [row for row in data["kernels"][0]["sass"] if row[0].startswith("STG")]
ptx, *place = data["ptx"][line - 1]
[source] = [text for *where, text in data["source"] if where == place]
print(sass, ptx.strip(), source.strip(), sep=" <- ")
