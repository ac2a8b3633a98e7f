#!/usr/bin/env python3
"""Checks the decoder against nvdisasm, on every distinct word of some files.

A file is a cubin, bare instruction words if its name ends in .bin, or a list of
words and their assembly if it ends in .txt. Each word must decode, which means that it encodes back to the same bits, and both tools
must see the same guard, modifiers, registers and numbers in it. With --listing,
the report's text for it must be nvdisasm's, but for spaces.
"""

import argparse
import math
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

WORD_BYTES = 16

# Our keywords and operands that nvdisasm spells differently, as it spells them.
SPELLINGS = {
    "A1TR": "", "ARRAY_1D": "ARRAY_1D 1D_ARRAY", "ARRAY_2D": "ARRAY_2D 2D_ARRAY",
    "BUFFER_1D": "1D_BUFFER", "CAST_SPIN": "CAST SPIN", "DP4A": "4A", "DP2A_LO": "2A LO",
    "DP2A_HI": "2A HI", "F32_FTZ": "F32 FTZ", "NEG_A": "NEGA", "NEG_B": "NEGB",
    "TNSP_A": "TNSPA", "TNSP_B": "TNSPB", "U_ANY": "U ANY", "U16X2": "U16X2 16X2",
    "U64": "U64 64", "X2": "2", "X4": "X4 4", "OFFSET32": "U32", "DESC": "",
    "DIMENSION": "TEX_HEADER_DIMENSION", "TEXTURE_TYPE": "TEX_HEADER_TEXTURE_TYPE",
    "884": "884 8X8X4", "1684": "1684 16X8X4", "1688": "1688 16X8X8", "16816": "16816 16X8X16",
    "U2": "U2 28", "S2": "S2 28", "U4": "U4 24", "S4": "S4 24",
    "F32_NOFTZ": "F32", "F32X2_NOFTZ": "F32X2", "F32X4_NOFTZ": "F32X4",
    "REDG": "REDG RED", "VIMNMX": "VIMNMX IMNMX", "BINDLESS": "B", "BLOCKING": "SYNC RED",
    "POLICY": "", "SELF": "", "FIRST": "", "LAST": "",
}  # fmt: skip
# What only nvdisasm shows, because every word of the row has it.
IMPLIED = (
    "E LUT NOINC NODEC REL DEFER_BLOCKING RESULT VIEW ASYNC TRANS64 CTAPOOL LDGSTSBAR ROW COL "
    "BA D L2 PR UPR DESC GDESC SIGN C"
)
IMPLIED_BY_ROW = {
    "ARRIVES": "64", "ATOM.ARRIVE": "64", "ATOMS.ARRIVE": "64",
    "ATOMS.POPC": "INC 32", "BGMMA": "AND POPC", "BMMA": "AND POPC",
    "BMOV.RESTORE": "32", "BMOV.SAVE": "32", "F2IP": "F32", "FSET": "BF", "I2FP": "F32",
    "I2I": "S32 SAT", "I2IP": "S32 SAT", "IMAD": "MOV IADD SHL", "LDSM": "16", "STSM": "16",
    "MOVM": "16 MT88", "SYNCS.CCTL": "IV", "SYNCS.EXCH": "64",
    "SYNCS.LD": "64", "UBLKRED": "RN",
    "WARPGROUP.DEPBAR": "LE GSB0", "WARPSYNC": "ALL", "ATOM.FLOAT": "FTZ RN",
    "ATOMG.FLOAT": "FTZ RN", "REDG.FLOAT": "FTZ RN", "LDGMC": "STRONG SYS 32 RN",
}  # fmt: skip
# What only we show: defaults, and the names of rows that share a mnemonic.
UNSPOKEN = "RN S32 U32 F32 F16 32 64 AND B0 X1 FLOAT CAS SAVE RESTORE SIGN BASED TEXELS RGBA"
# Where nvdisasm shows a modifier or operand in another way.
THEIR_REWRITES = [
    (r"UCGABAR_", "UCGABAR."),
    (r"(R2P|UR2UP)( U?PR, U?R\w+(?:\.reuse)?)(\.B\d)", r"\1\3\2"),
    (r"(GMMA\S*)( R\w+, )-", r"\1.negA\2"),
    (r"(BPT\S*) 0x1", r"\1"),
    (r"(LDGSTS.*\[(?:R\d+\+)?UR\d+.*, )desc\[UR\d+\]", r"\1"),
    (r"^(.*VABSDIFF4)(?!\.U8)", r"\1.S8"),
    (r"((?:TEX|TLD|TXD).*(?:[123]D|CUBE))$", r"\1, 0xf"),
]
AMPERE = ("sm_80", "sm_86", "sm_89")
# There nvdisasm shows a descriptor only if it is a policy, and a handle's place in words.
OUR_AMPERE_REWRITES = [
    (r"^((?:@\S+ )?(?:LDG?|STG?|ATOMG?|REDG)\.(?!.*(?:POLICY|ARRIVE)).*, -?0x\w+), UR\w+", r"\1"),
    (r"^((?:@\S+ )?LDGSTS\.(?!.*(?:POLICY|BASED)).*, -?0x\w+), UR\w+(, \S+)$", r"\1\2"),
    (r"(SU[\w.]+)\.BINDLESS", r"\1"),
]
BOUND_HANDLE = re.compile(r"\b((?:TEX|TLD|TX[DQ]|SU[LSR]).*)c\[(\w+)\]\[(\w+)\]")
HIGH_CONSTANT = re.compile(r"(?<=c\[0x\w\]\[)-0x\w+")
THEIR_AMPERE_REWRITES = [(r"(WARPSYNC) 0xffffffff", r"\1"), (r"\?\?\?255", "RZ")]
# Their operands are in another order than nvdisasm's, or one is shown twice.
REORDERED = re.compile(r"TEX|TLD|TX[DQ]|BAR|LDGSTS|UTMA|QSPC")

DECORATED = r"([-!~|]*)\b{}((?:\||\.REUSE|\.H\d_H\d|\.H1|\.B\d\b)*)"
REGISTER = re.compile(DECORATED.format(r"(U?[RP](?=\d)|C(?=\[))(\d+|\[\w+\]\[\w+\])"))
ZERO = re.compile(DECORATED.format(r"U?(?:RZ|PT)\b"))
INTEGER = re.compile(r"-?0X[0-9A-F]+|\bS?B\d+\b")
FLOAT = re.compile(r"(?<= )[-+]?(?:\d[\d.E+-]*|INF|[QS]NAN)(?= ?(?:,|$))")


class Reading:
    """What one line of assembly says."""

    def __init__(self, line: str) -> None:
        match = re.fullmatch(r"(?:@(\S+) +)?(\S+)(.*)", line.upper())
        assert match
        self.guard, self.head, rest = match.groups()
        self.registers: dict[str, list[str]] = {}
        if self.head.startswith(("LDC", "ULDC")):
            rest = rest.replace("C[", "[")
        for signs, file, name, suffix in REGISTER.findall(rest.replace("] [", "][")):
            suffix = suffix.replace("|", "").replace("H1_H1", "H1")
            self.registers.setdefault(file, []).append(signs + file + name + suffix)
        rest = ZERO.sub("", REGISTER.sub("", rest.replace("] [", "][")))
        self.numbers = Counter(
            (int(text, 16) if "X" in text else int(text.lstrip("SB"))) % 2**32
            for text in INTEGER.findall(rest)
        )
        rest = INTEGER.sub("", rest)
        if mask := re.search(r"{([\d,]+)}", rest):
            self.numbers[sum(1 << int(bit) for bit in mask[1].split(","))] += 1
            rest = rest.replace(mask[0], "")
        self.floats: list[str] = FLOAT.findall(rest)
        rest = re.sub(r"(SR_\w+)\.", r"\1_", FLOAT.sub("", rest)).replace(".64", "")
        self.keywords: list[str] = re.findall(r"\w+", f"{self.head} {rest}")


def reads_as(bits: int, texts: list[str], head: str) -> bool:
    """Whether an immediate holds the floats that nvdisasm prints."""
    if len(texts) == 2 and "BF16" in head:
        values = struct.unpack(">ff", struct.pack(">HxxHxx", bits >> 16, bits & 0xFFFF))
    elif len(texts) == 2:
        values = struct.unpack(">ee", struct.pack(">I", bits))
    else:
        # One float, in any of the formats that fit an immediate.
        high, low = struct.pack(">I4x", bits), struct.pack(">H2x", bits & 0xFFFF)
        formats = [(">f", high), (">d", high), (">e", low), (">f", low)]
        return any(same(struct.unpack_from(f, data)[0], texts[0]) for f, data in formats)
    return all(map(same, values, texts))


def same(value: float, text: str) -> bool:
    return math.isnan(value) if "NAN" in text else value == float(text)


def respell(ours: Reading, theirs: Reading) -> list[set[str]]:
    """For each of our keywords, what nvdisasm may show for it."""
    spellings = []
    for keyword in ours.keywords:
        if re.fullmatch(r"N\d+", keyword):
            spellings.append(
                {k for k in theirs.keywords if k.startswith(f"64X{keyword[1:]}X")} or {keyword}
            )
        elif keyword.startswith(("STRONG_", "MMIO_")):
            spellings += [{part} for part in keyword.split("_")]
        else:
            spellings.append(set(SPELLINGS.get(keyword, keyword).split()))
    return spellings


def rewrite(line: str, rewrites: list[tuple[str, str]]) -> str:
    for pattern, replacement in rewrites:
        line = re.sub(pattern, replacement, line)
    return line


def find_difference(our_line: str, their_line: str, address: int, target: str) -> str | None:
    their_line = rewrite(their_line, THEIR_REWRITES)
    if target in AMPERE:
        our_line = rewrite(our_line, OUR_AMPERE_REWRITES)
        our_line = BOUND_HANDLE.sub(lambda m: f"{m[1]}{m[2]}, {int(m[3], 16) // 4:#x}", our_line)
        their_line = rewrite(their_line, THEIR_AMPERE_REWRITES)
        their_line = HIGH_CONSTANT.sub(lambda m: f"{int(m[0], 16) % 2**16:#x}", their_line)
    ours, theirs = Reading(our_line), Reading(their_line)
    row = max((r for r in IMPLIED_BY_ROW if f"{ours.head}.".startswith(f"{r}.")), default="")
    if ours.head in ("BRX", "BRXU"):
        # nvdisasm shows a distance where we show the place.
        theirs.numbers = Counter([(sum(theirs.numbers) + address + WORD_BYTES) % 2**32])
    if ours.guard != theirs.guard and not theirs.head.startswith("BRA.U"):
        return "guard"
    if re.match(r"TEX|TLD|TX[DQ]", ours.head):
        channels = [k for k in ours.keywords if re.fullmatch("R?G?B?A?", k)][-1]
        ours.keywords.remove(channels)
        ours.numbers[sum(1 << "RGBA".index(c) for c in channels)] += 1

    spellings = respell(ours, theirs)
    known = set(IMPLIED.split()).union(IMPLIED_BY_ROW.get(row, "").split(), *spellings)
    if set(theirs.keywords) - known or any(
        options and not options & {*UNSPOKEN.split(), *theirs.keywords} for options in spellings
    ):
        return "modifiers"

    if ours.guard != theirs.guard:
        ours.registers["UP"] = [ours.guard]
    if REORDERED.match(ours.head):
        for reading in (ours, theirs):
            reading.registers = {f: sorted(set(names)) for f, names in reading.registers.items()}
    if ours.registers != theirs.registers:
        return "registers"

    del ours.numbers[0], theirs.numbers[0]
    only_ours = list(ours.numbers - theirs.numbers)
    if theirs.floats:
        agree = reads_as(only_ours[0] if only_ours else 0, theirs.floats, theirs.head)
        return None if agree and len(only_ours) <= 1 else "floats"
    return None if ours.numbers == theirs.numbers else "numbers"


def list_words(driver: str, path: Path, *options: str) -> list[list[str]]:
    """The function, address, bits and assembly of each word."""
    if path.suffix == ".txt":
        return [["", "", *line.split(" ", 1)] for line in path.read_text().splitlines()]
    raw = ["--raw"] if path.suffix == ".bin" else []
    listing = subprocess.check_output([driver, *raw, *options, "--list", path], text=True)
    return [line.split(" ", 3) for line in listing.splitlines()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="ptxopt-test-encoding")
    parser.add_argument("--target", default="sm_90a")
    parser.add_argument("--listing", action="store_true")
    parser.add_argument("files", nargs="+", type=Path)
    args = parser.parse_args()

    target = f"--target={args.target}"
    words = sorted(
        {word[2] for path in args.files for word in list_words(args.driver, path, target)}
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "words.bin"
        path.write_bytes(b"".join(bytes.fromhex(word)[::-1] for word in words))
        options = [target, *["--nvdisasm-syntax"] * args.listing]
        ours = [word[3] for word in list_words(args.driver, path, *options)]
        machine = "SM" + args.target.removeprefix("sm_")
        listing = subprocess.check_output(["nvdisasm", "-b", machine, path], text=True)
    lines = re.findall(r"/\*([0-9a-f]{4,})\*/ +(.*?) *;", listing)
    theirs = {int(address, 16): line for address, line in lines}

    failures = 0
    for index, (word, our_line) in enumerate(zip(words, ours, strict=True)):
        their_line = theirs.get(index * WORD_BYTES, "")
        if our_line == "?":
            fault: str | None = "not decoded"
        elif their_line and args.listing:
            fault = None if our_line.replace(" ", "") == their_line.replace(" ", "") else "text"
        elif their_line:
            fault = find_difference(our_line, their_line, index * WORD_BYTES, args.target)
        elif "CLMAD" in our_line:
            print(f"skipped, since it takes the nvdisasm of CUDA 13.3: {our_line}")
            continue
        else:
            fault = "not listed"
        if fault:
            failures += 1
            print(f"{fault}: {our_line}  <>  {their_line}  ({word})")
    print(f"{len(words)} distinct words, {failures} differ")
    return 1 if failures or not words else 0


if __name__ == "__main__":
    sys.exit(main())
