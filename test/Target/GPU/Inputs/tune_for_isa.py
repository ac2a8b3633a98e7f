"""Reads a gpu.binary that holds PTX, and prints a tuning file for its kernel."""

import json
import re
import subprocess
import sys

escaped = re.search(r'assembly = "(.*?)"', sys.stdin.read())[1]
ptx = re.sub(r"\\(\w\w)", lambda code: chr(int(code[1], 16)), escaped)
command = ["ptxopt-as", "-", "-o", "/dev/null", "--report=json"]
[kernel] = json.loads(subprocess.check_output(command, input=ptx, text=True))["kernels"]
entry = {"fingerprint": kernel["fingerprint"], "settings": {"register_budget": 56}}
print(json.dumps({"version": 1, "kernels": {kernel["name"]: entry}}))
