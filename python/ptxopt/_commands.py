"""The package's commands. Each is a program in its `bin` folder."""

import os
import sys
from pathlib import Path
from typing import NoReturn


def run() -> NoReturn:
    program = Path(__file__).parent / "bin" / Path(sys.argv[0]).name
    os.execv(program, [str(program), *sys.argv[1:]])
