"""dse_crypto.h and the library: what a product links keeps its promises, and `make test` notices if not."""

import hmac
import re
import shutil

import pytest

from dse.build.api_sizes import open_catalog
from dse.export.layer.building import Layer
from dse.export.shipment import load_shipment
from dse.tools.runner import write_files
from dse.workers.workspace import Workspace
from tests.support import replace_in, run, run_dse, write_toy_kernel

CATALOG = open_catalog()
GCC = ["riscv64-unknown-elf-gcc", "-march=rv32i", "-mabi=ilp32", "--specs=picolibc.specs", "-Isw"]
WORKLOAD = """
include = ["seal"]

[[job]]
algorithm = "aes128-gcm"
ops = ["encrypt", "decrypt"]
bytes = 40
ad_bytes = 5
knobs = { lang = "asm", ise = "base", sbox = "one-table", key_schedule = "stored", unroll = 1, ghash_ise = "base", ghash_window = 4 }

[[job]]
algorithm = "aes128-cbc"
ops = ["decrypt"]
bytes = 32
knobs = { lang = "asm", ise = "base", sbox = "byte", key_schedule = "stored", unroll = 1 }

[[job]]
algorithm = "sha256"
ops = ["hash"]
knobs = { lang = "c", ise = "base", opt = "Os", message_schedule = "on-the-fly", unroll = 1 }

[[job]]
algorithm = "hmac-sha256"
bytes = 20
knobs = { lang = "c", ise = "base", opt = "Os" }

[[job]]
algorithm = "aes128-ccm"
ops = ["decrypt"]
bytes = 20
knobs = { lang = "asm", ise = "base", sbox = "one-table", key_schedule = "stored", unroll = 1 }

[[job]]
algorithm = "seal"
ops = ["encrypt", "decrypt"]
bytes = 20
knobs = { ise = "base", opt = "Os" }
"""  # noqa: E501 (TOML keeps an inline table on one line)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """An export with a layer of each style, and what its test printed."""
    home = tmp_path_factory.mktemp("layer")
    run_dse(home, "new", "kernel", "seal", "--kind", "aead")
    # This one leaves the plaintext of a forgery, so only the layer can remove it.
    replace_in(home / "seal/seal.c", "memset(out, 0, length)", "")
    replace_in(home / "seal/kernel.toml", "zeroes_rejected = true", "")
    (home / "product.toml").write_text(WORKLOAD)
    picked = run_dse(home, "pick", "product.toml", "--workers", 1).json
    assert "warning" not in run_dse(home, "export", picked["id"], "--out", "chip").stderr
    return home / "chip", run(home / "chip", "make", "-s", "test-crypto")


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built[0], tmp_path / "copy")


def test_every_algorithm_passes_through_the_layer(built):
    passed = re.findall(r"PASS dse_crypto.h for (\S+):", built[1])
    assert passed == ["aes128-gcm", "aes128-cbc", "sha256", "hmac-sha256", "aes128-ccm", "seal"]
    assert "PASS the helpers of dse_crypto.h" in built[1]


def test_kernels_that_use_the_same_variant_of_another_hold_it_once(built):
    def copies(pattern):
        return len(list((built[0] / "sw").glob(pattern)))

    # GCM and CCM have one AES between them, and CBC has another.
    assert (copies("aes128*/aes128-aes.S"), copies("sha256*/sha256-hash.c")) == (2, 1)


def test_a_comparison_that_skips_a_byte_fails_the_test(copy):
    replace_in(copy / "sw/dse_crypto/dse_buffers.c", "index = 0; index < bytes", "index = 1; index < bytes")
    output = run(copy, "make", "-s", "test-crypto", fails=True)
    assert "FAIL the helpers of dse_crypto.h: compare with byte 0 changed" in output


def test_a_message_that_the_kernel_takes_at_any_alignment_has_no_limit(copy):
    key, message = b"key", bytes(range(250)) * 20
    context, tag, misaligned = "80c00000", "80800001", "80900001"
    lines = [
        "job long",
        f"write {tag} {key.hex()}",
        f"call dse_hmac_sha256_setkey {context} {tag} {len(key):x}",
        f"write {misaligned} {message.hex()}",
        f"call dse_hmac_sha256_mac {context} {tag} {misaligned} {len(message):x}",
        "returns 0",
        f"read {tag} 20",
        f"expect {hmac.digest(key, message, 'sha256').hex()}",
    ]
    (copy / "tests/dse_crypto.txt").write_text("\n".join([*lines, ""]))
    assert "PASS long" in run(copy, "make", "-s", "test-crypto")


@pytest.mark.parametrize(
    ("file", "old", "new", "failing", "message"),
    [
        ("dse_buffers.h", "sub t0, sp, %0", "addi t0, sp, -32", "aes128-gcm", "left a secret on the stack"),
        ("dse_seal.c", "dse_zero(room, room_bytes);", "", "seal", "left a secret on the stack"),
        ("dse_buffers.c", "if (refused)", "if (0)", "seal", "bit of its tag changed"),
        ("dse_buffers.c", "low = high;", "", "sha256", "at offset 13|from offset 13"),
        ("dse_aes128_cbc.c", " && in != out;", ";", "aes128-cbc", "in place at offset 0"),
        ("dse_aes128_cbc.c", "dse_copy(iv, ciphertext + bytes - 16, 16);", "", "aes128-cbc", "from byte"),
        ("dse_sha256.c", "return dse_sha256_wipe(context);", "return 0;", "sha256", "final on"),
        ("dse_aes128_gcm.c", "sizeof *context", "sizeof *context - 4", "aes128-gcm", "wipe on a context"),
    ],
)
def test_a_broken_promise_fails_the_test(copy, file, old, new, failing, message):
    replace_in(copy / "sw/dse_crypto" / file, old, new)
    output = run(copy, "make", "-s", "test-crypto", fails=True)
    assert re.search(f"FAIL dse_crypto.h for {failing}: .*({message})", output), output


def test_lengths_that_a_kernel_cannot_take_are_refused_and_write_nothing(copy):
    context, out, message = "80c00000", "80800001", "80900001"
    calls = {
        f"dse_aes128_cbc_decrypt {context} {out} {message} 11 {message}": -2,
        f"dse_aes128_gcm_decrypt {context} {out} {message} f {message} 0 {message}": -2,
        f"dse_aes128_ccm_decrypt {context} {out} {message} 10008 {message} 0 {message}": -2,
        f"dse_seal_encrypt {context} {out} {message} 10000 {message} 0 {message}": -3,
        f"dse_seal_decrypt {context} {out} {message} ffffffff {message} ffffffff {message}": -3,
    }
    lines = ["job lengths", f"write {out} {'a5' * 32}"]
    for call, result in calls.items():
        lines += [f"call {call}", f"returns {result}", f"read {out} 20", f"expect {'a5' * 32}"]
    (copy / "tests/dse_crypto.txt").write_text("\n".join([*lines, ""]))
    assert "PASS lengths" in run(copy, "make", "-s", "test-crypto")


def test_the_header_and_the_sources_compile_without_warnings(built):
    strict = ["-Wall", "-Wextra", "-Werror", "-O2", "-fsyntax-only"]
    run(built[0], *GCC, *strict, *built[0].glob("sw/dse_crypto/*.c"))
    run(built[0], *GCC, *strict, "-xc++", "sw/dse_crypto.h")


def test_the_data_sheet_gives_the_cost_beside_the_kernels_cycles(built):
    section = (built[0] / "DATASHEET.md").read_text().partition("## The cost of dse_crypto.h")[2]
    rows = re.findall(r"^\| ([\w-]+):[^|]*\| ([\d,]+) \| ([\d,]+) \| ([\d,]+) \|", section, re.MULTILINE)[:6]
    costs = {name: [int(cell.replace(",", "")) for cell in cells] for name, *cells in rows}
    for name in ("aes128-cbc", "sha256", "seal"):
        bare, aligned, misaligned = costs[name]
        assert bare < aligned < misaligned < 1.5 * bare
    bare, aligned, _ = costs["aes128-gcm"]
    assert aligned < bare, "the layer does not expand the key for each message"


def test_a_context_fits_the_functions_that_the_job_does_not_time(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", scratch="sw t0, 200(a0)")
    record = dse("eval", toy, "--ops", "setkey", "--set", "extra=scratch").json
    dse("export", record["id"], "--out", "out")
    assert record["context_bytes"] == 4
    assert "#define TOY_CONTEXT_BYTES 208\n" in (tmp_path / "out/sw/kernels.h").read_text()
    assert "opaque[208]" in (tmp_path / "out/sw/dse_crypto.h").read_text()


MASKED_HASH = """
#include "randombytes.h"
int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {
    volatile unsigned char mask;
    randombytes((unsigned char *)&mask, 1);
    unsigned char sum = mask;
    while (length--) sum += *in++;
    *out = sum - mask;
    return 0;
}
"""


def test_a_product_that_forgets_its_random_generator_does_not_link(dse, tmp_path):
    (tmp_path / "masked").mkdir()
    (tmp_path / "masked/api.h").write_text("#define CRYPTO_BYTES 1\n")
    (tmp_path / "masked/hash.c").write_text(MASKED_HASH)
    dse("export", dse("eval", "./masked").json["id"], "--out", "out")
    out = tmp_path / "out"
    run(out, "make", "all", "build/test.elf", "build/crypto.elf")
    (function,) = re.findall(r"dse_\w+_hash", (out / "sw/dse_crypto.h").read_text())
    main = f'#include "dse_crypto.h"\nchar digest;\nint main(void) {{ return {function}(&digest, "", 0); }}\n'
    (out / "main.c").write_text(main)
    assert "undefined reference to `randombytes'" in run(out, *GCC, "main.c", "build/kernels.a", fails=True)
    (out / "main.c").write_text(main + "void randombytes(unsigned char *out, unsigned long long length) {}\n")
    run(out, *GCC, "main.c", "build/kernels.a")


OWN_NAMES = {
    "api.h": "#define CRYPTO_BYTES 1\n",
    "update.c": "int update(int sum, int byte) { return 33 * sum + byte; }\n",
    "copy.c": "void *memcpy(void *to, const void *from, unsigned n) { *(char *)to = *(char *)from; }\n",
    "hash.c": """
        int update(int, int);
        void *memcpy(void *, const void *, unsigned);
        int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {
            volatile unsigned one = 1;
            unsigned char sum = 0;
            while (length--) sum = update(sum, *in++);
            memcpy(out, &sum, one);
            return 0;
        }""",
}
PRODUCT = """
#include <string.h>
#include "dse_crypto.h"
char a[9], b[9];
volatile int length = 9;
int update(int sum, int byte) { return length; }
int main(void) { memcpy(a, b, length); return HASH(a, b, 9); }
"""


def test_a_products_names_and_a_kernels_do_not_replace_each_other(dse, tmp_path):
    write_files(tmp_path / "own", OWN_NAMES)
    dse("export", dse("eval", "./own").json["id"], "--out", "out")
    out = tmp_path / "out"
    (function,) = re.findall(r"dse_\w+_hash", (out / "sw/dse_crypto.h").read_text())
    (out / "main.c").write_text(PRODUCT.replace("HASH", function))
    run(out, "make")
    run(out, *GCC, "main.c", "build/kernels.a", "-Wl,--gc-sections,--undefined=update", "-o", "product")
    symbols = run(out, "riscv64-unknown-elf-nm", "product")
    for name in ("update", "memcpy"):
        assert sorted(re.findall(rf" (\w) {name}$", symbols, re.MULTILINE)) == ["T", "t"]


KEY_IN_A_VARIABLE = """
static unsigned kept;
void held_setkey(unsigned *context, const unsigned *key) { kept = *key; }
void held_encrypt(const unsigned *context, unsigned *out, const unsigned *in) { *out = *in + kept; }
void held_decrypt(const unsigned *context, unsigned *out, const unsigned *in) { *out = *in - kept; }
"""


def test_a_kernel_that_keeps_its_key_outside_the_context_gets_no_layer(dse, tmp_path):
    manifest = 'kind = "block"\nconstants = { key_bytes = 4, block_bytes = 4 }\nsources."held.c" = true\n'
    write_files(tmp_path / "held", {"kernel.toml": manifest, "held.c": KEY_IN_A_VARIABLE})
    done = dse("export", dse("eval", "./held").json["id"], "--out", "out")
    assert "leaves out held" in done.stderr and "with two contexts in use" in done.stderr
    assert "dse_held_encrypt" not in (tmp_path / "out/sw/dse_crypto.h").read_text()


def test_a_kernel_that_fails_through_the_layer_is_left_out_with_the_reason(dse, tmp_path):
    dse("new", "kernel", "seal", "--kind", "aead")
    replace_in(tmp_path / "seal/kernel.toml", 'kind = "aead"', 'kind = "aead"\nlayer = "own.c"')
    (tmp_path / "seal/own.c").write_text("#define run_setkey(...) 0\n#define run_encrypt(...) 0\n")
    done = dse("export", dse("eval", "./seal", "--bytes", 8).json["id"], "--out", "out")
    assert "leaves out seal" in done.stderr and "wrong output" in done.stderr
    header = (tmp_path / "out/sw/dse_crypto.h").read_text()
    assert "seal is only in kernels.h" in header and "dse_seal_encrypt" not in header


ROTATING_SUM = """
#include <stddef.h>
#include <stdint.h>
void sum_hash(uint8_t *out, const uint8_t *in, size_t length) { for (*out = 0; length--;) *out += *in++; }
void sum_init(uint32_t *state) { *state = *state << 3 | *state >> 29; }
void sum_compress(uint32_t *state, const uint8_t *block) {}
void sum_digest(const uint32_t *state, uint8_t *out) {}
"""
SUM_MANIFEST = """
kind = "iterated-hash"
constants = { digest_bytes = 1, block_bytes = 16 }
sources = { "sum.c" = true }
knobs.ise.values = ["base", "bitmanip"]
"""


def test_a_hash_gets_no_steps_that_need_instructions_which_the_hardware_lacks(dse, tmp_path):
    write_files(tmp_path / "sum", {"kernel.toml": SUM_MANIFEST, "sum.c": ROTATING_SUM})
    record = dse("eval", "./sum", "--ops", "hash", "--set", "ise=bitmanip").json
    dse("export", record["id"], "--out", "out")
    header = (tmp_path / "out/sw/dse_crypto.h").read_text()
    assert record["units"] == [] and "that needs bitperm:" in header
    assert "dse_sum_hash(" in header and "dse_sum_update" not in header


def every_operation(name):
    ops = CATALOG.kernel(name).interface.ops
    return f"{name} --ops {','.join(op for op in ops if not ops[op].part_of)}"


@pytest.mark.long
@pytest.mark.parametrize(
    "arguments",
    [
        *map(every_operation, CATALOG.algorithms),
        "aes128-gcm --ops encrypt,decrypt --set sbox=computed",
        "aes128-gcm --ops encrypt,decrypt --set ise=zkn --set ghash_ise=bitmanip+clmul --set core.xlen=64",
        "aes128-gcm --set ise=zkn --set key_schedule=on-the-fly --set core.c=true",
        "aes128-cbc --ops decrypt --set sbox=computed",
        "sm3 --ops hash --set ise=accel",
        "sm4 --ops encrypt,decrypt --set ise=accel",
        "sha3-256 --ops hash --set ise=bitmanip",
        "sha512 --set ise=zkn",
        "aes128-ccm --ops encrypt,decrypt --set sbox=computed",
        "chacha20-poly1305 --ops encrypt,decrypt --set lang=c --set radix=64 --set core.xlen=64",
    ],
)
def test_every_built_in_kernel_gets_the_whole_layer(dse, tmp_path, arguments):
    record = dse("eval", *arguments.split()).json
    with Workspace(tmp_path / "results") as workspace:
        layer = Layer(load_shipment(workspace, record["id"]))
    assert layer.left_out == {} and [part.note for part in layer.parts] == [""]
