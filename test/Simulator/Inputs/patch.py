"""Prints a file with one run of bytes, given in hexadecimal, replaced by another."""

import sys
from pathlib import Path

contents = Path(sys.argv[1]).read_bytes()
old, new = map(bytes.fromhex, sys.argv[2:])
assert contents.count(old) == 1
sys.stdout.buffer.write(contents.replace(old, new))
