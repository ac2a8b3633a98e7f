#!/usr/bin/env python3
"""Checks PtxOpt on the GPU at hand. Its modules are in ../lib/ptxopt-selftest."""

import sys
from pathlib import Path

if __name__ == "__main__":
    prefix = Path(__file__).resolve().parents[1]
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(prefix / "lib/ptxopt-selftest"))
    from ptxselftest.main import main

    sys.exit(main(prefix))
