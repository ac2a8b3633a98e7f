"""The package's commands. Each is a program in its `bin` folder."""

import os
import sys
from pathlib import Path
from typing import NoReturn


def run(*interpreter: str) -> NoReturn:
    program = Path(__file__).parent / "bin" / Path(sys.argv[0]).name
    command = [*interpreter, str(program), *sys.argv[1:]]
    os.execv(command[0], command)


def run_python() -> NoReturn:
    run(sys.executable)
