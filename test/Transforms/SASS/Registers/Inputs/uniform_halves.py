"""More halves of uniform pairs enter a block than there are pairs of registers."""

HALVES = 40

print("sass.func @halves attributes {kernel} {")
for index in range(HALVES):
    print(f"%pair{index}:2 = sass.uldc<64> [c[0][{0x210 + 8 * index}]]")
print("sass.bra ^next\n^next:")
for index in range(HALVES):
    print(f"%word{index} = sass.mov %pair{index}#0:ur\nsass.sts [RZ], %word{index}")
print("sass.exit\n}")
