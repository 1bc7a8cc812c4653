"""The cores' decoder and compressed expander, exhaustively, against GNU binutils."""

import re
import subprocess
from itertools import product

import pytest
from elftools.elf.elffile import ELFFile

from tests.core_bench import Config
from tests.random_programs import assemble


def evaluate(config, instance, words, folder):
    """The output `out` of one of the core's modules, for each input `in`."""
    (folder / "in.hex").write_text("\n".join(f"{word:x}" for word in words))
    (folder / "sweep.v").write_text(
        f"""{config.verilog()}
        module sweep;
            reg [31:0] words [1:{len(words)}], in;
            wire [31:0] out;
            integer i;
            {instance}
            initial begin
                $readmemh("in.hex", words);
                for (i = 1; i <= {len(words)}; i = i + 1) begin in = words[i]; #1 $display("%h", out); end
            end
        endmodule"""
    )
    subprocess.run(["iverilog", "-s", "sweep", "-o", "sweep", "sweep.v"], cwd=folder, check=True)
    return [int(line, 16) for line in subprocess.check_output(["vvp", "sweep"], cwd=folder).split()]


@pytest.mark.parametrize(("xlen", "m"), [(32, "none"), (32, "fast"), (64, "none"), (64, "fast")])
def test_the_decoder_knows_its_isa_and_nothing_else(xlen, m, tmp_path):
    opcodes = [opcode for opcode in range(3, 128, 4) if opcode & 0x1F != 0x1F]  # the rest are longer
    words = [f7 << 25 | f3 << 12 | opcode for opcode, f3, f7 in product(opcodes, range(8), range(128))]
    source = "\n".join(f".insn 4, {word:#x}" for word in words)
    elf = assemble(source, tmp_path / "all.elf", xlen=xlen, m=m != "none", extensions=())
    listing = subprocess.check_output(["riscv64-unknown-elf-objdump", "-d", "-Mno-aliases", elf], text=True)
    names = re.findall(r"^ *8[0-9a-f]+:\s+\S+\s+(\S+)", listing, re.M)

    def is_legal(word, name):
        if word & 0x7F == 0x0F:  # a base core must ignore the fields of fence
            return word >> 12 & 7 == 0
        if word & 0x7F == 0x73:  # objdump knows the privileged instructions too
            return name == "ecall"
        if name in ("slli", "srli", "srai"):  # and accepts any amount
            return word >> 20 & 63 < xlen
        return not name.startswith(".")

    instance = "core_decode decode (.insn(in), .known(out[0])); assign out[31:1] = 0;"
    known = evaluate(Config(xlen=xlen, m=m), instance, words, tmp_path)
    assert [
        hex(w) for w, name, flag in zip(words, names, known, strict=True) if flag != is_legal(w, name)
    ] == []


def compressed_forms(xlen):
    """Every compressed integer instruction, hints included, beside the one that it stands for."""
    short, full = [f"x{n}" for n in range(8, 16)], [f"x{n}" for n in range(32)]
    small = range(-32, 32)
    upper = [n % (1 << 20) for n in small if n]
    forms = [
        ("c.addi4spn {0}, sp, {1}", "addi {0}, sp, {1}", short, range(4, 1024, 4)),
        ("c.addi16sp sp, {0}", "addi sp, sp, {0}", [n for n in range(-512, 512, 16) if n]),
        ("c.addi {0}, {1}", "addi {0}, {0}, {1}", full, small),
        ("c.andi {0}, {1}", "andi {0}, {0}, {1}", short, small),
        ("c.li {0}, {1}", "addi {0}, x0, {1}", full, small),
        ("c.lui {0}, {1}", "lui {0}, {1}", [name for name in full if name != "x2"], upper),
        ("c.slli {0}, {1}", "slli {0}, {0}, {1}", full, range(1, xlen)),
        ("c.slli64 {0}", "slli {0}, {0}, 0", full),
        ("c.{0} {1}, {2}", "{0} {1}, {1}, {2}", ["srli", "srai"], short, range(1, xlen)),
        ("c.{0}64 {1}", "{0} {1}, {1}, 0", ["srli", "srai"], short),
        ("c.{0} {1}, {2}", "{0} {1}, {1}, {2}", ["sub", "xor", "or", "and"], short, short),
        ("c.mv {0}, {1}", "add {0}, x0, {1}", full, full[1:]),
        ("c.add {0}, {1}", "add {0}, {0}, {1}", full, full[1:]),
        ("c.j . + {0}", "j . + {0}", range(-2048, 2048, 2)),
        ("c.{0} {1}, . + {2}", "{0} {1}, . + {2}", ["beqz", "bnez"], short, range(-256, 256, 2)),
        ("c.{0} {1}", "{0} {1}", ["jr", "jalr"], full[1:]),
        ("c.ebreak", "ebreak"),
    ]
    for letter, size in [("w", 4), ("d", 8)][: xlen // 32]:
        names = [f"l{letter}", f"s{letter}"]
        forms += [
            ("c.{0} {1}, {2}({3})", "{0} {1}, {2}({3})", names, short, range(0, 32 * size, size), short),
            ("c.{0}sp {1}, {2}(sp)", "{0} {1}, {2}(sp)", names[:1], full[1:], range(0, 64 * size, size)),
            ("c.{0}sp {1}, {2}(sp)", "{0} {1}, {2}(sp)", names[1:], full, range(0, 64 * size, size)),
        ]
    if xlen == 32:
        forms.append(("c.jal . + {0}", "jal . + {0}", range(-2048, 2048, 2)))
    else:
        forms.append(("c.addiw {0}, {1}", "addiw {0}, {0}, {1}", full[1:], small))
        forms.append(("c.{0} {1}, {2}", "{0} {1}, {1}, {2}", ["addw", "subw"], short, short))
    return [
        (a.format(*values), b.format(*values)) for a, b, *choices in forms for values in product(*choices)
    ]


@pytest.mark.parametrize("xlen", [32, 64])
def test_every_halfword_expands_as_the_assembler_says(xlen, tmp_path):
    def encodings(lines, size):
        code = text_of(assemble("\n".join(lines), tmp_path / "forms.elf", xlen=xlen, c=size == 2))
        return [int.from_bytes(code[at : at + size], "little") for at in range(0, size * len(lines), size)]

    compressed, plain = zip(*compressed_forms(xlen), strict=True)
    meaning = dict(zip(encodings(compressed, 2), encodings(plain, 4), strict=True))
    halves = [half for half in range(1 << 16) if half & 3 != 3]
    instance = """
        wire [31:0] insn;
        wire known;
        core_expand expand (.half(in[15:0]), .insn(insn));
        core_decode decode (.insn(insn), .known(known));
        assign out = known ? insn : 0;"""
    expanded = evaluate(Config(xlen=xlen, c=True), instance, halves, tmp_path)
    assert [
        hex(half) for half, word in zip(halves, expanded, strict=True) if word != meaning.get(half, 0)
    ] == []


def text_of(elf):
    with elf.open("rb") as stream:
        return ELFFile(stream).get_section_by_name(".text").data()
