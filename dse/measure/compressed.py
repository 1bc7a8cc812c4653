"""Which full-size instruction each instruction of the C extension stands for."""

# The rest are named after it: c.xor is xor.
NAMED_OTHERWISE = {
    "addi": ("c.li", "c.nop", "c.addi4spn", "c.addi16sp"),
    "add": ("c.mv",),
    "lw": ("c.lwsp",),
    "sw": ("c.swsp",),
    "ld": ("c.ldsp",),
    "sd": ("c.sdsp",),
    "jal": ("c.j",),
    "jalr": ("c.jr",),
    "beq": ("c.beqz",),
    "bne": ("c.bnez",),
}
FULL_SIZE = {short: full for full, shorts in NAMED_OTHERWISE.items() for short in shorts}


def full_size(mnemonic: str) -> str:
    return FULL_SIZE.get(mnemonic, mnemonic.removeprefix("c."))
