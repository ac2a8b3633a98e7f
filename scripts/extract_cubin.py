#!/usr/bin/env python3
"""Copies the first cubin of the gpu.binary on standard input to standard output."""

import re
import sys


def unescape(escape: re.Match[bytes]) -> bytes:
    return b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode())


if __name__ == "__main__":
    literal = re.search(rb'\bbin = "([^"]*)"', sys.stdin.buffer.read())
    if not literal:
        sys.exit("extract_cubin.py: error: the input holds no cubin")
    sys.stdout.buffer.write(re.sub(rb"\\(\\|..)", unescape, literal[1]))
