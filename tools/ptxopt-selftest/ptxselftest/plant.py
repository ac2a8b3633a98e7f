"""Plants stalls that are too short in a cubin, to show that the checks notice them."""

import struct

WORD_BYTES = 16
SECTION_IS_CODE = 0x4
OPCODE_MASK = 0x1FF
# FMUL, FADD and FFMA. Addresses and trip counts seldom come from them, so kernels still end.
OPCODES = (0x020, 0x021, 0x023)
STALL_SHIFT, STALL_MASK = 105, 0xF
# With a stall this long, the next instruction is waiting for a result.
LATENCY = 4


def shorten_stalls(cubin: bytes) -> bytes:
    edited = bytearray(cubin)
    table, entry_bytes, count = struct.unpack_from("<40xQ10xHH", cubin)
    for header in range(table, table + count * entry_bytes, entry_bytes):
        flags, start, size = struct.unpack_from("<8xQ8xQQ", cubin, header)
        if not flags & SECTION_IS_CODE:
            continue
        for at in range(start, start + size, WORD_BYTES):
            word = int.from_bytes(cubin[at : at + WORD_BYTES], "little")
            stall = word >> STALL_SHIFT & STALL_MASK
            if word & OPCODE_MASK in OPCODES and stall >= LATENCY:
                word -= stall - 1 << STALL_SHIFT
                edited[at : at + WORD_BYTES] = word.to_bytes(WORD_BYTES, "little")
    return bytes(edited)
