"""Read-only tables in assembly and C.

A table's symbol is weak and named after its content, so equal tables of different kernels link once.
"""

from collections.abc import Iterable

from dse import names

BYTES_PER_LINE = 16
DIRECTIVES = {1: ".byte", 2: ".half", 4: ".word", 8: ".dword"}


def assembly_table(name: str, values: Iterable[int], width: int = 1, align: int = 0) -> str:
    symbol, rows, size = _layout(name, values, width, align)
    head = [f'.section .rodata.{symbol},"a",@progbits', f".balign {max(align, width)}", f".weak {symbol}"]
    alias = [f".weakref {name}, {symbol}", f".type {symbol}, @object", f"{symbol}:"]
    data = [f"{DIRECTIVES[width]} {row}" for row in rows]
    return "\n".join([*head, *alias, *data, f".size {symbol}, {size}", ""])


def c_table(name: str, values: Iterable[int], width: int = 1, align: int = 0) -> str:
    symbol, rows, size = _layout(name, values, width, align)
    attributes = f'__asm__("{symbol}")\n    __attribute__((weak, aligned({max(align, width)})))'
    entries = "".join(f"    {row},\n" for row in rows)
    return f"const uint{8 * width}_t {name}[{size // width}] {attributes} = {{\n{entries}}};\n"


def _layout(name: str, values: Iterable[int], width: int, align: int) -> tuple[str, list[str], int]:
    entries = [int(value) for value in values]
    if any(not -(1 << 8 * width - 1) <= entry < 1 << 8 * width for entry in entries):
        raise ValueError(f"the table {name} has entries wider than {width} bytes")
    words = [f"0x{entry % (1 << 8 * width):0{2 * width}x}" for entry in entries]
    step = BYTES_PER_LINE // width * (2 if width > 2 else 1)
    rows = [", ".join(words[start : start + step]) for start in range(0, len(words), step)]
    return f"{name}_{names.digest(words, max(align, width))[:10]}", rows, len(words) * width
