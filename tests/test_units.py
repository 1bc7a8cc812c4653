"""The built-in units: results and cycles against models, encodings against GNU as, lint, and area."""

import itertools
import subprocess

import pytest
from Crypto.Cipher import AES

from dse.catalog.platform import built_in_platform
from dse.measure.area import synthesize_unit
from dse.rewrite.algebra.meanings import row_formula
from tests.unit_bench import Case, Variant, check_verilog, immediate_choices, simulate
from tests.unit_models import DECRYPT, ENCRYPT, MODELS, WORD, join, split

UNITS = [
    *("bitperm", "clmul", "xperm", "logicn", "pack", "hash", "aes-sm4", "sboxaddr", "zba", "zbb"),
    *("aes-v1", "aes-v2", "aes-v4", "aes-v5", "keccak-lane"),
]
QUICK_IN_TWO_CYCLES = ["aes-sm4"]


def variants():
    """Every subset of every unit's groups, at each knob value.

    CI takes the whole unit, and at its narrowest XLEN also each knob value and each group alone.
    """
    for name in UNITS:
        unit = built_in_platform().units[name]
        settings = [()] + [((key, v),) for key, knob in unit.knobs.items() for v in knob.values[1:]]
        for xlen, knobs in itertools.product(unit.xlens, settings):
            groups = unit.groups_at(xlen)
            for size in range(1, len(groups) + 1):
                whole, narrowest = size == len(groups), xlen == unit.xlens[0]
                quick = (whole and (narrowest or not knobs)) or (size == 1 and narrowest and not knobs)
                for subset in itertools.combinations(groups, size):
                    quick &= name in QUICK_IN_TWO_CYCLES or not any(
                        unit.knobs[key].for_clock for key, _ in knobs
                    )
                    variant = Variant(name, xlen, () if whole else subset, knobs)
                    yield pytest.param(variant, id=str(variant), marks=() if quick else pytest.mark.long)


def expected_cycles(variant, name):
    knobs = dict(variant.knobs)
    if knobs.get("sboxes") == 1:
        return 1 if name in ("aes.v1.encm", "aes.v1.decm") else 4
    needs_no_sbox = name in ("aes64im", "aes64ks2") or (
        name.startswith("aes.") and name.endswith(("m", "mix"))
    )
    return 1 if needs_no_sbox else knobs.get("latency", 1)


def area(variant):
    return synthesize_unit(variant.unit, variant.hardware).area


@pytest.mark.parametrize("variant", list(variants()))
def test_instructions_match_their_models(variant, tmp_path):
    outcomes = simulate(variant.hardware, tmp_path)
    assert outcomes
    for case, result, cycles in outcomes:
        expected = MODELS[case.row.name](variant.xlen, *case.sources, **case.immediates)
        assert result == expected % 2**variant.xlen, str(case)
        assert cycles == expected_cycles(variant, case.row.name), str(case)
    if not variant.groups and not variant.knobs:  # the rewriter's meanings, against the same RTL
        for case, result, _ in outcomes[::3]:
            assert result == case.meaning(variant.xlen), str(case)


@pytest.mark.parametrize("xlen", [32, 64])
def test_every_stateless_row_has_a_meaning(xlen):
    platform = built_in_platform()
    for row in (row for row in platform.instructions(xlen) if not platform.units[row.unit].stateful):
        assert row_formula(row.name, len(row.sources), (0,) * len(row.immediates), xlen), row.name


@pytest.mark.parametrize("variant", list(variants()))
def test_verilog_is_clean_and_within_pyverilogs_subset(variant, tmp_path):
    check_verilog(variant, tmp_path)


def assemble(lines, march, folder):
    """The assembler's run, and the words that it made."""
    (folder / "code.s").write_text("".join(f"{line}\n" for line in lines))
    command = ["riscv64-unknown-elf-as", f"-march={march}", "-o", "code.o", "code.s"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if run.returncode:
        return run, []
    subprocess.run(["riscv64-unknown-elf-objcopy", "-O", "binary", "code.o", "code"], cwd=folder, check=True)
    code = (folder / "code").read_bytes()
    return run, split(int.from_bytes(code, "little"), 8 * len(code), 32)


def as_assembly(case):
    registers = [{"rd": "x1", "rs1": "x2", "rs2": "x3"}[name] for name in case.row.registers]
    return f"{case.row.name} {', '.join(registers + [str(value) for value in case.immediates.values()])}"


@pytest.mark.parametrize("xlen", [32, 64])
@pytest.mark.parametrize(
    "extension", ["zba", "zbb", "zbkb", "zbkc", "zbkx", "zkne", "zknd", "zknh", "zksed", "zksh"]
)
def test_extensions_and_encodings_agree_with_the_assembler(extension, xlen, tmp_path):
    ratified = [row for row in built_in_platform().instructions(xlen) if row.status == "ratified"]
    march = f"rv{xlen}i_{extension}"

    members = [row for row in ratified if extension in row.extensions]
    cases = [Case(row, 0, 0, choice) for row in members for choice in immediate_choices(row)]
    run, words = assemble(map(as_assembly, cases), march, tmp_path)
    assert cases
    assert words == [case.word for case in cases], run.stderr

    # Without Zba or Zbb, the assembler expands sext and zext to base instructions.
    others = [row for row in ratified if row not in members and "ext." not in row.name]
    run, _ = assemble(
        [as_assembly(Case(row, 0, 0, immediate_choices(row)[0])) for row in others], march, tmp_path
    )
    assert run.stderr.count("Error: unrecognized opcode") == len(others), run.stderr


@pytest.mark.parametrize("xlen", [32, 64])
def test_custom_instructions_lie_in_custom_0_and_custom_1(xlen):
    rows = built_in_platform().instructions(xlen)
    assert {row.match & 0x7F for row in rows if row.status == "custom"} == {0b0001011, 0b0101011}


def test_the_aes_models_encrypt_like_a_library():
    key, plaintext = bytes(range(16)), bytes(range(100, 116))
    low, high = split(int.from_bytes(key, "little"), 128, 64)
    round_keys = [high << 64 | low]
    for rnum in range(10):
        low = MODELS["aes64ks2"](64, MODELS["aes64ks1i"](64, high, 0, rnum), low)
        high = MODELS["aes64ks2"](64, low, high)
        round_keys.append(high << 64 | low)

    state = int.from_bytes(plaintext, "little") ^ round_keys[0]
    for index in range(1, 11):
        half_round = MODELS["aes64es" if index == 10 else "aes64esm"]
        low, high = split(state, 128, 64)
        state = join([half_round(64, low, high), half_round(64, high, low)], 64) ^ round_keys[index]
    assert state.to_bytes(16, "little") == AES.new(key, AES.MODE_ECB).encrypt(plaintext)

    block = list(plaintext)
    assert DECRYPT.mix(ENCRYPT.mix(block)) == DECRYPT.shift_rows(ENCRYPT.shift_rows(block)) == block


def test_the_sm4_models_encrypt_the_standards_example():
    def run(instruction, words, constants):
        for constant in constants:
            mixed, word = words[-3] ^ words[-2] ^ words[-1] ^ constant, words[-4]
            for bs in range(4):
                word = MODELS[instruction](32, word, mixed, bs) & WORD
            words = [*words, word]
        return words[4:]

    def loaded(text):
        return split(int.from_bytes(bytes.fromhex(text), "little"), 128, 32)

    # GB/T 32907, annex A.1, where the key is also the plaintext.
    key, family = loaded("0123456789abcdeffedcba9876543210"), loaded("a3b1bac656aa3350677d9197b27022dc")
    constants = [join([(4 * i + j) * 7 % 256 for j in range(4)]) for i in range(32)]
    round_keys = run("sm4ks", [a ^ b for a, b in zip(key, family, strict=True)], constants)
    assert run("sm4ed", key, round_keys)[:-5:-1] == loaded("681edf34d206965e86b3e94f536e4246")


ONE_SBOX = (("sboxes", 1),)
ENCRYPT_ONLY = ("encrypt",)

# The smallest public figures, in gate equivalents; for aes-v*, Tables 1 and 8 of Marshall et al. 2021.
PUBLISHED_AREAS = {
    Variant("aes-sm4", groups=("aes-encrypt",)): 630,
    Variant("aes-sm4", groups=("aes-encrypt", "aes-decrypt")): 1149,
    Variant("aes-sm4"): 1436,
    Variant("hash", groups=("sha256",)): 737,
    Variant("hash", groups=("sha512",)): 701,
    Variant("hash", groups=("sm3",)): 474,
    Variant("aes-v1", knobs=ONE_SBOX): 2195,
    Variant("aes-v2", knobs=ONE_SBOX): 1355,
    Variant("aes-v5", knobs=ONE_SBOX): 1726,
    Variant("aes-v1", groups=ENCRYPT_ONLY, knobs=ONE_SBOX): 1038,
    Variant("aes-v2", groups=ENCRYPT_ONLY, knobs=ONE_SBOX): 780,
    Variant("aes-v5", groups=ENCRYPT_ONLY, knobs=ONE_SBOX): 1048,
    Variant("aes-v1"): 3514,
    Variant("aes-v2"): 3574,
    Variant("aes-v5"): 4172,
    Variant("aes-v4", 64): 8226,
    Variant("aes-v1", groups=ENCRYPT_ONLY): 1605,
    Variant("aes-v2", groups=ENCRYPT_ONLY): 1611,
    Variant("aes-v5", groups=ENCRYPT_ONLY): 1852,
    Variant("aes-v4", 64, ("encrypt", "key-schedule")): 3790,
}


@pytest.mark.parametrize(
    "variant",
    [pytest.param(v, marks=pytest.mark.long if v.name.startswith("aes-v") else ()) for v in PUBLISHED_AREAS],
    ids=str,
)
def test_area_is_within_a_tenth_of_the_published(variant):
    assert area(variant) <= 1.1 * PUBLISHED_AREAS[variant]


def test_sboxaddr_is_small():
    assert area(Variant("sboxaddr")) <= 280


@pytest.mark.long
@pytest.mark.parametrize("xlen", [32, 64])
def test_a_slower_multiplier_is_smaller(xlen):
    areas = [area(Variant("clmul", xlen, knobs=(("latency", cycles),))) for cycles in (1, 2, 3, 6)]
    assert all(slower < 0.95 * faster for faster, slower in itertools.pairwise(areas))
