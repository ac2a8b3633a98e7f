"""Miscompiles to plant in finished code, to show that the fuzzer finds such bugs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bug:
    """A substitution in the text of the sass dialect."""

    name: str
    pattern: str
    replacement: str


PLANTED_BUGS = (
    Bug("a carry into a multiply-add is lost", r"(sass\.imad<x> .*), %\S+:P\d ->", r"\1 ->"),
    Bug("the high words of a 64-bit test are signed", r"isetp<(lt|ge), u32, ex>", r"isetp<\1, ex>"),
    Bug("a 64-bit shift loses the sign", r"sass\.shf<r, s64>", "sass.shf<r, u64>"),
    Bug("a byte from shared memory loses its sign", r"sass\.lds<s8>", "sass.lds<u8>"),
    Bug("an f64 sum ignores its rounding", r"sass\.dadd<r[mpz]>", "sass.dadd"),
    Bug("an unordered test is ordered", r"(sass\.[fd]setp<\w\w)u\b", r"\1"),
    Bug("a shared store loses its guard", r"(sass\.sts\b.*) if (not )?%\S+", r"\1"),
    Bug("the guard of a move is inverted", r"(sass\.mov .* if) not ", r"\1 "),
    Bug("an f64 result is read too early", r"(sass\.dfma.* stall) (9|10)\b", r"\1 5"),
    Bug("a store does not wait for its data", r"(sass\.sts\b.*) wait \[.*?\]", r"\1"),
)
