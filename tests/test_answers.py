"""Code that breaks a promise of docs/kernels.md earns no figure, and all writable memory is counted."""

import random
import shutil

import pytest

from dse.build.api_sizes import open_catalog
from dse.design import variants
from dse.design.job import JobChoice
from dse.errors import InputError
from dse.measure.bench import Bench
from dse.measure.evaluate import evaluate
from dse.measure.request import Request
from tests.support import ROOT, write_toy_kernel


def measure(folder, ops=(), **knobs):
    catalog = open_catalog()
    kernel = catalog.kernel(str(folder))
    settings = {name: [value] for name, value in knobs.items()}
    point = variants.one_point(kernel, catalog.platform, settings, JobChoice(ops).for_kernel(kernel))
    return evaluate(Request(point, kernel, catalog.platform))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


BLOCK = """
#include <stdint.h>
void toy_setkey(uint32_t *keys, const uint32_t *key) {{ keys[0] = keys[1] = *key; {setkey} }}
void toy_invertkey(uint32_t *keys) {{ keys[1] = -keys[1]; {invertkey} }}
void toy_encrypt(uint32_t *keys, uint32_t *out, const uint32_t *in) {{ *out = *in + keys[0]; {encrypt} }}
void toy_decrypt(uint32_t *keys, uint32_t *out, const uint32_t *in) {{ *out = *in + keys[1]; {decrypt} }}
"""


def block_cipher(toy, **extra):
    (toy / "toy.c").write_text(
        BLOCK.format(**dict.fromkeys(("setkey", "invertkey", "encrypt", "decrypt"), "") | extra)
    )
    return toy


@pytest.mark.parametrize("ops", [["encrypt"], ["decrypt"], ["encrypt", "decrypt"]], ids="+".join)
@pytest.mark.parametrize(
    ("function", "key"), [("encrypt", 0), ("encrypt", 1), ("decrypt", 0), ("decrypt", 1), ("invertkey", 0)]
)
def test_a_function_that_spoils_either_key_is_wrong_in_every_job(toy, ops, function, key):
    record = measure(block_cipher(toy, **{function: f"keys[{key}]++;"}), ops, lang="c")
    assert (record.status, record.cycles) == ("wrong", None)
    assert ", after setkey, " in record.reason


def test_an_unfinished_inverse_does_not_spoil_a_job_that_only_encrypts(toy):
    assert measure(block_cipher(toy), ["encrypt", "decrypt"], lang="c").ok
    assert measure(block_cipher(toy, decrypt="*out = 0;"), ["encrypt"], lang="c").ok


def test_writable_statics_count_as_ram_even_if_only_the_set_up_has_them(toy):
    plain = measure(block_cipher(toy), ["encrypt"], lang="c")
    pool = "static volatile uint8_t pool[20000]; pool[0] = 1;"
    table = "static const uint8_t table[500] = {1}; *(volatile uint8_t *)&table[0];"
    in_the_job = measure(block_cipher(toy, encrypt=pool + table), ["encrypt"], lang="c")
    in_the_set_up = measure(block_cipher(toy, setkey=pool), ["encrypt"], lang="c")
    elsewhere = measure(block_cipher(toy, encrypt=pool), ["setkey"], lang="c")
    assert [each.data_bytes for each in (plain, in_the_job, in_the_set_up, elsewhere)] == [0, 20000, 20000, 0]
    assert in_the_job.ram_bytes == in_the_set_up.ram_bytes == plain.ram_bytes + 20000
    assert (in_the_job.static_bytes, in_the_set_up.static_bytes) == (20500, 0)


@pytest.mark.parametrize(("section", "status"), [(".text", "failed"), (".rodata", "failed"), (".mine", "ok")])
def test_no_variable_hides_among_the_code_or_constants(tmp_path, section, status):
    flags = ', "aw"' if status == "ok" else ""
    store = f".pushsection {section}{flags}\n.balign 4\n9: .zero 400\n.popsection\nla t2, 9b\nsw t0, 0(t2)"
    record = measure(write_toy_kernel(tmp_path / "toy", store=store), ["encrypt"], extra="store")
    assert record.status == status
    if record.ok:
        assert record.data_bytes == 2 * 400  # encrypt and decrypt share the section
    else:
        assert "put variables into .data or .bss" in record.reason


AEAD_MANIFEST = """
kind = "aead"
constants = { key_bytes = 16, nonce_bytes = 4, tag_bytes = 16 }
sources = { "seal.c" = true }
"""
AEAD = """
#include <stddef.h>
#include <stdint.h>
typedef const uint8_t *In;
static uint8_t tag_byte(size_t index, In text, size_t length, In key) {
    uint8_t sum = key[index];
    for (size_t i = 0; i < length; i++) sum = sum * 3 + text[i];
    return sum;
}
void seal_encrypt(uint8_t *out, In in, size_t length, In ad, size_t ad_length, In nonce, In key) {
    uint8_t *text = out + (TAG_FIRST ? 16 : 0), *tag = out + (TAG_FIRST ? 0 : length);
    for (size_t i = 0; i < length; i++) text[i] = in[i] ^ key[i % 16];
    for (size_t i = 0; i < 16; i++) tag[i] = tag_byte(i, text, length, key);
}
int seal_decrypt(uint8_t *out, In in, size_t length, In ad, size_t ad_length, In nonce, In key) {
    length -= 16;
    In text = in + (TAG_FIRST ? 16 : 0), tag = in + (TAG_FIRST ? 0 : length);
    uint8_t differs = 0;
    for (size_t i = 0; i < 16; i++) if (i != SKIPPED) differs JOIN tag[i] ^ tag_byte(i, text, length, key);
    for (size_t i = 0; i < length; i++) out[i] = differs ? 0 : text[i] ^ key[i % 16];
    return differs;
}
"""


def aead(folder, skipped=99, tag_first=0, join="|="):
    folder.mkdir(exist_ok=True)
    (folder / "kernel.toml").write_text(AEAD_MANIFEST)
    (folder / "seal.c").write_text(
        f"#define SKIPPED {skipped}\n#define TAG_FIRST {tag_first}\n#define JOIN {join}\n{AEAD}"
    )
    return measure(folder, ["decrypt"])


@pytest.mark.parametrize("tag_first", [0, 1])
def test_each_byte_of_a_tag_must_be_compared_wherever_it_lies(tmp_path, tag_first):
    assert aead(tmp_path / "seal", tag_first=tag_first).ok
    for skipped in random.Random(tag_first).sample(range(1, 15), 3):
        record = aead(tmp_path / "seal", skipped, tag_first)
        assert record.status == "wrong"
        assert (
            f"with byte {skipped + 1 - tag_first} of its 17 bytes of output changed: accepted"
            in record.reason
        )


def test_differences_must_not_cancel(tmp_path):
    assert aead(tmp_path / "seal", join="^=").status == "wrong"


def mutant(tmp_path, name, file, old, new):
    """A copy of a built-in kernel with one fault."""
    folder = shutil.copytree(ROOT / "kernels" / name, tmp_path / f"mutant-{name}")
    (folder / "aead.h").write_text((ROOT / "templates" / "c" / "aead.h").read_text())
    edit(folder / file, old, new)
    return folder


@pytest.mark.parametrize("seed", range(3))
def test_a_built_in_aead_with_an_unchecked_tag_byte_is_caught(tmp_path, seed):
    rng = random.Random(seed)
    name, tag_bytes = rng.choice([("tinyjambu128", 8), ("xoodyak", 16), ("gimli24", 16)])
    comparison = "difference |= a[i] ^ b[i];"
    faulty = f"if (i != {rng.randrange(1, tag_bytes - 1)}) {comparison}"
    record = measure(mutant(tmp_path, name, "aead.h", comparison, faulty), ["decrypt"], lang="c")
    assert record.status == "wrong"
    assert record.reason.endswith("accepted what it must reject")


@pytest.mark.parametrize("seed", range(3))
def test_a_built_in_cipher_with_a_spoilt_key_is_caught(tmp_path, seed):
    rng = random.Random(seed)
    step = rng.choice(["apply_round(&b, round_keys[i]);", "undo_round(&b, round_keys[ROUNDS - 1 - i]);"])
    faulty = f"{step} ((uint64_t *)round_keys)[{rng.randrange(32)}] ^= 1u << {rng.randrange(32)};"
    record = measure(
        mutant(tmp_path, "speck128", "speck.c.j2", step, faulty), lang="c", key_schedule="stored"
    )
    assert record.status == "wrong"
    assert ", after setkey, " in record.reason


def test_a_kernel_that_needs_a_multiplier_gets_one_and_checks_its_known_answers_once(
    toy, monkeypatch, tmp_path
):
    new_to_the_cache = hash(tmp_path) % 2**31
    block_cipher(toy, setkey=f"keys[2] = *key * *key + {new_to_the_cache};")
    manifest = toy / "kernel.toml"
    manifest.write_text(f"needs_multiplier = true\n{manifest.read_text()}")
    checks, run = [], Bench.run

    def counted(bench, script):
        checks.extend(call for call in script.calls if call.vector in bench.kernel.vectors)
        return run(bench, script)

    monkeypatch.setattr(Bench, "run", counted)
    fast = measure(toy, lang="c")
    assert fast.ok and fast.changes["core.m"] == "fast" and checks
    checks.clear()
    small = measure(toy, lang="c", **{"core.m": "small"})
    assert small.ok and small.cycles == fast.cycles + 33 and not checks
    with pytest.raises(InputError, match="needs a multiplier"):
        measure(toy, **{"core.m": "none"})
