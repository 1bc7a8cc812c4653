"""Folders in the layouts of libraries, of SUPERCOP and of NIST's benchmark, and the remedies for the rest."""

import random
import re

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.files import Files
from dse.render.engine import render
from tests.support import ROOT, replace_in, run
from tests.test_submissions import HASH, MIX, WITHOUT_TABLE, hash_kat, measure, measure_ok, write

API = "#define CRYPTO_BYTES 4\n"
PLAIN = {"api.h": API, "hash.c": HASH, "mix.c": MIX, "LWC_HASH_KAT_32.txt": hash_kat()}
UNCHECKED = PLAIN | {"mix.c": WITHOUT_TABLE, "LWC_HASH_KAT_32.txt": None}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return measure_ok(write(tmp_path_factory.mktemp("plain") / "ref", PLAIN))


LAYOUTS = {
    "headers under include": {"mix.c": "#include <toy/mix.h>\n", "include/toy/mix.h": MIX},
    "headers beside the folder": {"mix.c": '#include "toy/mix.h"\n', "../include/toy/mix.h": MIX},
    "sources for other systems": {
        "board.c": "#include <Arduino.h>\nvoid blink(void) {}\n",
        "mix-arm.S": ".thumb\n.global mix\nmix: bx lr\n",
    },
    "a registration under another name": {
        "hash.c": HASH.replace("int crypto_hash", "int toy_digest"),
        "lwc_crypto_hash.c": '#include "lwc_crypto_hash.h"\n#include "api.h"\nint toy_digest();\n'
        'hash_ctx lwc_hash_ctx = {\n "toy", "a, b", CRYPTO_BYTES,\n toy_digest, // the entry\n};\n',
    },
    "the macros of SUPERCOP": {
        "hash.c": f"#ifdef SUPERCOP\n#define mix CRYPTO_NAMESPACE(table)\n{HASH}#endif\n",
        "mix.c": "#define mix CRYPTO_SHARED_NAMESPACE(table)\n" + MIX.replace("[4]", "[4] CRYPTO_ALIGN(4)"),
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_changes_no_figure(tmp_path, plain, layout):
    record = measure_ok(write(tmp_path / "ref", PLAIN | LAYOUTS[layout]))
    assert (record.build, record.cycles, record.timed_answer) == (plain.build, plain.cycles, "host build")


def test_a_registration_is_not_built(tmp_path):
    folder = write(tmp_path, PLAIN | LAYOUTS["a registration under another name"])
    assert open_catalog().kernel(str(folder)).tree.compiled == ("hash.c", "mix.c")


def test_a_primitive_of_the_same_tree_is_linked_and_watched(tmp_path):
    hashing = """#include "crypto_hashblocks_toy.h"
        int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {
            for (int i = 0; i < crypto_hashblocks_toy_STATEBYTES; i++) out[i] = 0;
            return crypto_hashblocks_toy(out, in, length);
        }"""
    blocks = """#include "crypto_hashblocks.h"
        #include "crypto_core_toy.h"
        int crypto_hashblocks(unsigned char *state, const unsigned char *in, unsigned long long length) {
            for (; length; length -= crypto_hashblocks_BLOCKBYTES) crypto_core_toy(state, in++, state, 0);
            return 0;
        }"""
    core = f"""#include "crypto_core.h"\n{MIX}
        typedef const unsigned char *in;
        int crypto_core(unsigned char *out, in byte, in state, in unused) {{
            crypto_uint32_store(out, mix(crypto_uint32_load(state), *byte));
            return 0;
        }}"""
    sizes = "#define CRYPTO_BLOCKBYTES 1 /* one */\n#define CRYPTO_STATEBYTES (4 * CRYPTO_BLOCKBYTES)\n"
    folder = write(tmp_path / "crypto_hash/toy/opt", PLAIN | {"hash.c": hashing, "mix.c": None})
    assert "It calls SUPERCOP's crypto_hashblocks/toy" in measure(folder).reason

    write(tmp_path / "crypto_hashblocks/toy/ref", {"api.h": sizes, "blocks.c": blocks})
    write(tmp_path / "crypto_core/toy/avx", {"api.h": "", "architectures": "amd64", "core.c": "no"})
    write(tmp_path / "crypto_core/toy/library", {"api.h": "", "core.c": "#include <other/core.h>"})
    write(tmp_path / "crypto_core/toy/portable", {"api.h": "", "core.c": core})
    record = measure_ok(folder)
    assert {leak["file"] for leak in record.leaks} == {str(tmp_path / "crypto_core/toy/portable/core.c")}

    before = open_catalog().kernel(str(folder)).fingerprint
    replace_in(tmp_path / "crypto_core/toy/portable/core.c", "<< 7", "<< 8")
    assert open_catalog().kernel(str(folder)).fingerprint != before


def cryptoint_answers(bits, is_signed, x, y):
    """Each call, in which `T` stands for the type, and its value by the interface's definitions."""
    unsigned, amount = x % 2**bits, y % bits
    tests = {
        "nonzero(x)": x != 0,
        "zero(x)": x == 0,
        "bottombit(x)": x & 1,
        "topbit(x)": unsigned >> bits - 1,
    }
    tests |= {"equal(x, y)": x == y, "unequal(x, y)": x != y, "smaller(x, y)": x < y, "leq(x, y)": x <= y}
    tests |= {"bitmod(x, y)": x >> amount & 1} | (
        {"negative(x)": x < 0, "positive(x)": x > 0} if is_signed else {}
    )
    for call, holds in tests.items():
        yield "T_" + call.replace("(", "_01("), int(holds)
        yield "T_" + call.replace("(", "_mask("), -int(holds)
    yield from {"T_min(x, y)": min(x, y), "T_max(x, y)": max(x, y)}.items()
    yield from {"T_shlmod(x, y)": x << amount, "T_shrmod(x, y)": x >> amount}.items()
    yield "T_ones_num(x)", unsigned.bit_count()
    yield "T_bottomzeros_num(x)", (unsigned & -unsigned).bit_length() - 1 if x else bits
    yield (
        "(T_store_bigendian(bytes, x), T_load(bytes))",
        int.from_bytes(unsigned.to_bytes(bits // 8), "little"),
    )
    yield "(T_store_bigendian(bytes, x), bytes[0])", unsigned >> bits - 8
    yield "(T_store(bytes, x), T_store_bigendian(bytes, T_load(bytes)), T_load_bigendian(bytes))", x
    yield "(T_minmax(&x, &y), x - y)", -abs(x - y)


def test_the_integer_headers_compute_what_cryptoint_defines(tmp_path):
    files, generator, lines = Files.read(ROOT / "templates/supercop"), random.Random(1), []
    for bits, is_signed in ((bits, is_signed) for bits in (8, 16, 32, 64) for is_signed in (False, True)):
        name, least = (f"int{bits}", -(2 ** (bits - 1))) if is_signed else (f"uint{bits}", 0)
        write(tmp_path, {f"{name}.h": render("integer.h.j2", files, {"type": name, "bits": bits})})
        values = [0, least, least + 2**bits - 1, *(least + generator.getrandbits(bits) for _ in range(2))]
        lines.append(f'#include "{name}.h"\n__attribute__((constructor)) void check_{name}(void) {{')
        for x, y in ((x, y) for x in values for y in values):
            checks = [
                f"CHECK({call}, {value % 2**64}u);"
                for call, value in cryptoint_answers(bits, is_signed, x, y)
            ]
            operands = f"typedef crypto_{name} type; type x = {x % 2**64}u, y = {y % 2**64}u;"
            lines.append(f"{{ {operands} {' '.join(checks).replace('T_', f'crypto_{name}_')} }}")
        lines.append("}")
    head = """#include <stdio.h>
        unsigned char bytes[8]; int checks;
        void check(int holds, char *call, int line) { checks++; if (!holds) printf("%d %s\\n", line, call); }
        #define CHECK(call, value) check((type)(call) == (type)(value), #call, __LINE__)
        int main(void) { printf("%d", checks); }"""
    write(tmp_path, {"check.c": "\n".join([head, *lines])})
    run(tmp_path, "gcc", "-w", "check.c")
    assert run(tmp_path, "./a.out") == str(25 * 4 * (28 + 32))


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_the_integer_functions_leak_nothing(tmp_path, cc):
    mixing = """#include "crypto_int64.h"
        #include "crypto_uint32.h"
        unsigned mix(unsigned state, unsigned char byte) {
            unsigned chosen = state ^ (0x9e3779b9 & crypto_uint32_equal_mask(byte, 7));
            chosen = crypto_uint32_max(chosen, byte);
            return chosen + crypto_int64_shrmod(crypto_int64_min(state, 99) - 5, byte);
        }"""
    assert measure_ok(write(tmp_path, UNCHECKED | {"mix.c": mixing}), cc=cc).constant_time


def test_estream_macros_read_and_write_either_byte_order(tmp_path):
    mixing = MIX.replace("crypto_uint32.h", "ecrypt-portable.h").replace("crypto_uint32", "u32")
    turned = "u8 bytes[4]; U32TO8_BIG(bytes, state); state = SWAP32(U8TO32_LITTLE(bytes)) ^ byte;"
    mixing = mixing.replace("state ^= byte;", turned).replace(
        "(state << 7 | state >> 25)", "ROTR32(state, 25)"
    )
    assert measure_ok(write(tmp_path, PLAIN | {"mix.c": mixing})).known_answers == "vectors"


def test_a_wrong_answer_that_comes_from_the_sign_of_char_says_so(tmp_path):
    mixing = MIX.replace("state ^= byte;", "state ^= byte; if ((char)(byte + 200) > 199) state++;")
    record = measure(write(tmp_path / "char", PLAIN | {"mix.c": mixing}))
    assert record.status == "wrong"
    assert "With -fsigned-char it is right" in record.reason

    other = measure(write(tmp_path / "other", PLAIN | {"mix.c": mixing.replace("<< 7", "<< 6")}))
    assert other.status == "wrong"
    assert "it is right" not in other.reason


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"mix.c": None}, "^no source defines mix; add the file that does$"),
        ({"mix.c": "#define DEFINE(a, b) a##b\n#error unfinished\n"}, r"ref/mix.c was left out, because"),
        ({"second.c": MIX}, "two sources define mix; keep only the one"),
        ({"mix.c": None, "mix.s": ".globl mix\nmix: mul a0, a0, a1\n"}, "try --set core.m=fast"),
        ({"mix.c": None, "mix.s": ".globl mix\nmix: ld a0, 0(sp)\n"}, "try --set core.xlen=64"),
        ({"mix.c": "#include <immintrin.h>\n" + MIX}, "written for another processor"),
    ],
)
def test_a_folder_that_cannot_be_built_names_the_remedy(tmp_path, changes, words):
    assert re.search(words, measure(write(tmp_path / "ref", PLAIN | changes)).reason)


def test_a_kernel_that_only_decrypts_is_told_of_ops_and_samples(toy):
    replace_in(toy / "toy.c", "toy_encrypt", "unused")
    assert "with --ops: setkey, decrypt" in measure(toy, lang="c").reason
    reason = measure(toy, ["decrypt"], lang="c").reason
    assert "A samples.py that returns the outputs of encrypt" in reason

    sample = "{'key': bytes([1, 0, 0, 0]), 'input': bytes([5, 0, 0, 0]), 'output': bytes([6, 0, 0, 0])}"
    write(toy, {"samples.py": f"def sample(op, random, job):\n    return {sample}\n"})
    measure_ok(toy, ["decrypt"], lang="c")
