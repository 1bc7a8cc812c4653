"""The sponge in pieces and the unit keccak-state, against Python's hashlib."""

import hashlib
import json
import random

import pytest

from dse.build.api_sizes import open_catalog
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure.evaluate import evaluate
from dse.measure.request import Request
from tests.unit_bench import Case, Variant, check_verilog, run_cases
from tests.unit_models import join, split

# For each value of `slices`: the cycles of a word, and of the rounds.
DOCUMENTED_CYCLES = {64: (1, 24), 16: (2, 124), 4: (8, 424)}
WORDS, RATE_WORDS = 50, 42


def state_unit(slices):
    return Variant("keccak-state", knobs=(("slices", slices),))


def run(slices, steps, folder):
    """The results and the cycles of some instructions, each given as its name's end and rs1."""
    hardware = state_unit(slices).hardware
    rows = {row.name.removeprefix("keccak."): row for row in hardware.instructions}
    cases = [Case(rows[name], rs1, 0, immediates={}) for name, rs1 in steps]
    _, results, cycles = zip(*run_cases(hardware, cases, folder), strict=True)
    return list(results), list(cycles)


@pytest.mark.parametrize("slices", DOCUMENTED_CYCLES)
def test_the_unit_computes_shake128(slices, tmp_path):
    message = random.Random(slices).randbytes(40)
    words = split(int.from_bytes(message, "little"), 320, 32)
    steps = [("xor", 0xBAD), ("clear", 0), *(("xor", word) for word in (*words, 0x1F))]
    steps += [("seek", RATE_WORDS - 1), ("xor", 1 << 31)]
    block = [("permute", 0), *[("xor", 0)] * RATE_WORDS]
    results, _ = run(slices, steps + block + block, tmp_path)
    squeezed = results[len(steps) + 1 : -len(block)] + results[-RATE_WORDS:]
    assert join(squeezed, 32).to_bytes(336, "little") == hashlib.shake_128(message).digest(336)


@pytest.mark.parametrize("slices", DOCUMENTED_CYCLES)
def test_the_unit_takes_its_documented_cycles_and_clears_everything(slices, tmp_path):
    word, rounds = DOCUMENTED_CYCLES[slices]
    timed = [
        (("permute", 0), rounds),
        (("xor", 7), word),
        (("seek", 1), 1),
        (("seek", 64 + 11), 1 + 10 * word),
        (("seek", 10), 1 + 49 * word),
        (("seek", 55), 1 + 40 * word),
        (("seek", 42), 1 + 42 * word),
        (("permute", 0), 8 * word + rounds),
        (("clear", 0), 1),
    ]
    results, cycles = run(slices, [step for step, _ in timed] + [("xor", 0)] * WORDS, tmp_path)
    assert cycles[: len(timed)] == [expected for _, expected in timed]
    assert results[len(timed) :] == [0] * WORDS


@pytest.mark.parametrize("slices", DOCUMENTED_CYCLES)
def test_the_verilog_is_clean(slices, tmp_path):
    check_verilog(state_unit(slices), tmp_path)


MANIFEST = """
description = "SHA3-512 and then SHAKE128, each in pieces"
kind = "hash"
borrows = ["keccak"]
constants = { digest_bytes = 400 }
sources = { "pieces.c.j2" = true }
uses.keccak = { kernel = "shake128", prefix = "keccak_", shared = ["lang", "opt"] }
"""
PIECES = """
{% from "sponge.h.j2" import declare_sponge %}
{{ declare_sponge(uses.keccak, keccak_ise) }}

static const uint8_t sizes[] = {3, 0, 5, 16, 1, 30, 1, 80, 4, 12, 2, 7};

#define IN_PIECES(step, bytes, length) \\
    for (size_t done = 0, i = 0, size; done < length; done += size, i = i == 11 ? 0 : i + 1) { \\
        size = sizes[i] < length - done ? sizes[i] : length - done; \\
        step(&sponge, bytes + done, size); \\
    }

void pieces_hash(uint8_t *out, const uint8_t *in, size_t length)
{
    keccak_sponge sponge;
    keccak_start(&sponge, SHA3_512_RATE);
    IN_PIECES(keccak_absorb, in, length)
    keccak_finish(&sponge, SHA3_SUFFIX);
    keccak_squeeze(&sponge, out, 64);
    keccak_start(&sponge, SHAKE128_RATE);
    keccak_absorb(&sponge, out + 1, 63);
    keccak_finish(&sponge, SHAKE_SUFFIX);
    IN_PIECES(keccak_squeeze, out + 64, 336)
    keccak_end(&sponge);
}
"""


@pytest.mark.parametrize("ise", ["base", "bitmanip", "keccak-state"])
def test_another_kernel_uses_the_sponge_in_pieces_of_any_length_and_alignment(ise, tmp_path):
    vectors = []
    for length in (0, 63, 64, 65, 71, 72, 73, 144, 500):
        message = random.Random(length).randbytes(length)
        digest = hashlib.sha3_512(message).digest()
        output = digest + hashlib.shake_128(digest[1:]).digest(336)
        vectors.append({"op": "hash", "input": message.hex(), "output": output.hex()})
    folder = tmp_path / "pieces"
    folder.mkdir()
    (folder / "kernel.toml").write_text(MANIFEST)
    (folder / "pieces.c.j2").write_text(PIECES)
    (folder / "vectors.json").write_text(json.dumps({"algorithm": "pieces", "vectors": vectors}))

    catalog = open_catalog([folder])
    kernel = catalog.kernel("pieces")
    point = variants.one_point(
        kernel, catalog.platform, {"keccak_ise": [ise]}, JobChoice().for_kernel(kernel)
    )
    record = evaluate(Request(point, kernel, catalog.platform))
    assert record.ok, record.reason
    assert record.constant_time
