"""SUPERCOP and NIST LWC folders as people really leave them. The cipher and the hash are toys of our own."""

import json
import re
import struct
import subprocess

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.kat import parse_kat
from dse.catalog.vectors import varied_sample
from dse.design import variants
from dse.design.job import JobChoice
from dse.errors import InputError
from dse.measure.evaluate import evaluate
from dse.measure.request import Options, Request
from dse.reproducing.ranking import spearman

API = """
#define WORD 4
#define CRYPTO_KEYBYTES (2 * WORD) // computed
#define CRYPTO_NSECBYTES 0
#define CRYPTO_NPUBBYTES 4
#define CRYPTO_ABYTES 4
"""

MIX = """
#include "crypto_uint32.h"
static const crypto_uint32 table[4] = {0x9e3779b9, 0x7f4a7c15, 0x85ebca6b, 0xc2b2ae35};
crypto_uint32 mix(crypto_uint32 state, unsigned char byte) {
    state ^= byte;
    return (state << 7 | state >> 25) + table[state & 3];
}
"""
WITHOUT_TABLE = MIX.replace("table[state & 3]", "table[1]")

MIX_ASSEMBLY = """
    .include "constants.inc"
    .text
    .globl mix
mix:
    xor a0, a0, a1
    andi t0, a0, 3
    slli t0, t0, 2
    la t1, table
    add t0, t0, t1
    lw t0, 0(t0)
    srli t1, a0, 25
    slli a0, a0, 7
    or a0, a0, t1
    add a0, a0, t0
    ret
"""
CONSTANTS = ".section .rodata\n.balign 4\ntable: .word 0x9e3779b9, 0x7f4a7c15, 0x85ebca6b, 0xc2b2ae35\n"

CIPHER = """#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "crypto_aead.h"
typedef const unsigned char *in;
typedef unsigned long long size;
unsigned mix(unsigned, unsigned char);

static unsigned start(in ad, size adlen, in nonce, in key) {
    unsigned state = 0;
    for (int i = 0; i < CRYPTO_KEYBYTES; i++) state = mix(state, key[i]);
    for (int i = 0; i < CRYPTO_NPUBBYTES; i++) state = mix(state, nonce[i]);
    while (adlen--) state = mix(state, *ad++);
    return state;
}

int crypto_aead_encrypt(unsigned char *c, size *clen, in m, size mlen, in ad, size adlen, in s, in n, in k) {
    unsigned state = start(ad, adlen, n, k);
    /* encrypting */
    for (size i = 0; i < mlen; i++) state = mix(state, c[i] = m[i] ^ state >> 24);
    memcpy(c + mlen, &state, 4);
    *clen = mlen + 4;
    return 0;
}

int crypto_aead_decrypt(unsigned char *m, size *mlen, unsigned char *nsec, in c, size clen, in ad, size adlen,
                        in npub, in k) {
    unsigned state = start(ad, adlen, npub, k);
    *mlen = clen - 4;
    /* decrypting */
    for (size i = 0; i < *mlen; i++) m[i] = c[i] ^ state >> 24, state = mix(state, c[i]);
    return memcmp(c + *mlen, &state, 4) ? -1 : 0;
}
"""

HASH = """
#include <string.h>
#include "crypto_hash.h"
unsigned mix(unsigned, unsigned char);
int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {
    unsigned state = 0;
    while (length--) state = mix(state, *in++);
    memcpy(out, &state, CRYPTO_BYTES);
    return 0;
}
"""

KAT_NAME = "LWC_AEAD_KAT_64_32.txt"


def mix(state, data):
    for byte in data:
        state ^= byte
        table = (0x9E3779B9, 0x7F4A7C15, 0x85EBCA6B, 0xC2B2AE35)
        state = ((state << 7 | state >> 25) + table[state & 3]) & 0xFFFFFFFF
    return state


def encrypt(key, nonce, message, ad):
    state, output = mix(0, key + nonce + ad), bytearray()
    for byte in message:
        output.append(byte ^ state >> 24)
        state = mix(state, output[-1:])
    return bytes(output) + struct.pack("<I", state)


def kat_text(groups):
    return "".join(
        f"Count = {count}\n"
        + "".join(f"{name} = {data.hex().upper()}\n" for name, data in group.items())
        + "\n"
        for count, group in enumerate(groups, 1)
    )


def aead_kat(longest=8):
    key, nonce, texts = bytes(range(8)), bytes(range(4)), [bytes(range(n)) for n in range(longest + 1)]
    return kat_text(
        {"Key": key, "Nonce": nonce, "PT": message, "AD": ad, "CT": encrypt(key, nonce, message, ad)}
        for message in texts
        for ad in texts
    )


def hash_kat():
    return kat_text({"Msg": bytes(range(n)), "MD": struct.pack("<I", mix(0, range(n)))} for n in range(40))


def write(folder, files):
    for name, text in files.items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def submission(folder, changes=None, encrypting="", decrypting=""):
    cipher = CIPHER.replace("/* encrypting */", encrypting).replace("/* decrypting */", decrypting)
    files = {"api.h": API, "encrypt.c": cipher, "mix.c": MIX, KAT_NAME: aead_kat()}
    return write(folder, files | (changes or {}))


def measure(folder, ops=(), max_cycles=None, **knobs):
    catalog = open_catalog()
    kernel = catalog.kernel(str(folder))
    settings = {name.replace("_", "."): [value] for name, value in knobs.items()}
    point = variants.one_point(kernel, catalog.platform, settings, JobChoice(ops).for_kernel(kernel))
    return evaluate(Request(point, kernel, catalog.platform, Options(max_cycles=max_cycles)))


def measure_ok(folder, ops=(), **knobs):
    record = measure(folder, ops, **knobs)
    assert record.ok, record.reason
    return record


def line_of(path, words):
    return f"{path}:{next(n for n, line in enumerate(path.read_text().splitlines(), 1) if words in line)}"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return measure_ok(submission(tmp_path_factory.mktemp("plain") / "ref"))


def test_a_plain_folder_is_measured(plain):
    assert (plain.known_answers, plain.timed_answer, plain.heap_bytes) == ("vectors", "host build", 0)
    assert (plain.library_code_bytes, plain.static_bytes) == (0, 16)
    assert plain.constant_time is False


def test_a_folder_from_windows_gives_the_same_figures_and_stays_untouched(dse, tmp_path, plain):
    cipher = "// caf\xe9\n" + CIPHER.replace('"crypto_aead.h"', '"Inc\\Both.H"')
    files = {
        "ref/api.h": "\ufeff" + API,
        "ref/encrypt.c": cipher.replace("\n", "\r\n").encode("latin-1") + b"\x1a",
        "ref/inc/both.h": '#include "crypto_aead.h"\n#include "../../common/empty.h"\n',
        "common/empty.h": "",
        "ref/src/mix.c": MIX.encode("utf-16"),
        "ref/old/mix.c.bak": "not C",
        "ref/genkat_aead.c": "#include <windows.h>\nint main(void) { return crypto_aead_encrypt(); }\n",
        "ref/Makefile": "all:\n\tfalse\n",
        KAT_NAME.lower(): "\ufeff" + aead_kat().lower().replace(" = ", "=\t").replace("\n", " \r\n"),
    }
    package = write(tmp_path / "my cipher, v1.0", files)
    before = {path: path.stat().st_mtime_ns for path in package.rglob("*")}
    record = dse("eval", package / "ref").json
    assert (record["build"], record["cycles"]) == (plain.build, plain.cycles)
    assert record["known_answers"] == "vectors"
    assert re.fullmatch(r"my-cipher-v1-0-ref-[0-9a-f]{6}", record["algorithm"])
    assert before == {path: path.stat().st_mtime_ns for path in package.rglob("*")}


def test_programs_and_included_sources_are_built_only_where_needed(tmp_path, plain):
    main = "\nint main(void) { return missing(); }\n"
    changes = {
        "encrypt.c": '#include "part.c"\n' + main,
        "part.c": CIPHER,
        "mix.c": MIX + main,
        "speed.c": '#include "mix.c"\nint crypto_unused; int main(void) {}\n',
    }
    assert measure_ok(submission(tmp_path, changes)).cycles == plain.cycles


def test_the_heap_is_counted_and_printing_is_library_code(tmp_path, plain):
    def allocating(size):
        code = (
            f'void *volatile block = malloc({size}); free(block); printf("%d\\n", (int)mlen); fflush(stdout);'
        )
        return measure_ok(submission(tmp_path / str(size), encrypting=code))

    small, large = allocating(1000), allocating(3000)
    assert 1000 <= small.heap_bytes <= 1016
    assert large.ram_bytes - small.ram_bytes == 2000
    assert small.library_code_bytes > 1000
    assert small.code_bytes - small.library_code_bytes < plain.code_bytes + 100


def test_the_heap_reaches_to_the_break_even_if_untouched(tmp_path):
    code = "extern void *sbrk(long); sbrk(501); sbrk(-501);"
    assert measure_ok(submission(tmp_path, encrypting=code)).heap_bytes == 501


def test_a_misaligned_word_names_its_line_or_runs_on_a_core_that_splits(tmp_path):
    folder = submission(tmp_path, encrypting="(void)*(volatile unsigned *)(k + 1);")
    stopped = measure(folder)
    assert stopped.status == "failed"
    assert stopped.reason.startswith(line_of(folder / "encrypt.c", "volatile") + ": misaligned access to 0x8")
    assert "in crypto_aead_encrypt; try core.misaligned=split" in stopped.reason
    measure_ok(folder, core_misaligned="split")


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("assert(mlen < 5);", "failed", "encrypt.c:20: an assertion fails"),
        ("undeclared = 1;", "failed", "encrypt.c:20:5: error: 'undeclared' undeclared"),
        ("for (;;);", "failed", "still running after 50,000 cycles"),
        ("state ^= adlen == 8;", "wrong", f"encrypt on the vector at {KAT_NAME}:57"),
        ("if (mlen) return -1;", "wrong", "reported a failure"),
    ],
)
def test_faults_are_named(tmp_path, code, status, words):
    record = measure(submission(tmp_path / "a b", encrypting=code), max_cycles=50_000)
    assert record.status == status
    assert words.replace("encrypt.c", f"{tmp_path}/a b/encrypt.c") in record.reason


def test_a_changed_tag_must_be_rejected_even_in_a_job_that_only_encrypts(tmp_path):
    record = measure(submission(tmp_path, {"encrypt.c": CIPHER.replace("? -1 : 0", "? 0 : 0")}))
    assert record.status == "wrong"
    assert "accepted what it must reject" in record.reason


def test_a_comparison_of_only_the_tags_end_is_wrong(tmp_path):
    careless = CIPHER.replace("memcmp(c + *mlen, &state, 4)", "c[clen - 1] != state >> 24")
    assert "first bit of its tag changed" in measure(submission(tmp_path, {"encrypt.c": careless})).reason


def test_a_wrong_length_of_the_plaintext_is_wrong(tmp_path):
    careless = CIPHER.replace("? -1 : 0", "? -1 : (++*mlen, 0)")
    assert measure(submission(tmp_path, {"encrypt.c": careless})).status == "wrong"


@pytest.mark.parametrize(("goes_on", "verdict"), [("i < 4 && !differs", False), ("i < 4", True)])
def test_a_comparison_that_stops_early_is_not_constant_time(tmp_path, goes_on, verdict):
    loop = f"for (int i = 0; {goes_on}; i++) differs |= c[*mlen + i] ^ (state >> 8 * i & 255);"
    cipher = re.sub("return memcmp.*", f"int differs = 0; {loop} return -!!differs;", CIPHER)
    files = {"encrypt.c": cipher, "mix.c": WITHOUT_TABLE, KAT_NAME: None}
    assert measure_ok(submission(tmp_path, files), ["decrypt"]).constant_time is verdict


def test_work_on_first_use_does_not_fail_the_constant_time_test(tmp_path):
    lazy = "static volatile int ready; while (ready < 9) ready++;"
    assert measure_ok(submission(tmp_path, {"mix.c": WITHOUT_TABLE, KAT_NAME: None}, lazy)).constant_time


def test_a_forgery_that_names_its_message_is_for_decryption_alone(dse, tmp_path):
    fields = {"key": "00" * 8, "nonce": "00" * 4, "ad": "", "input": "00", "output": "00" * 5}
    write(tmp_path, {"v.json": json.dumps([{"op": "encrypt", "rejected": True, **fields}])})
    folder = submission(tmp_path / "ref")
    assert "no vector there fits encrypt" in dse("eval", folder, "--vectors", "v.json", status=2).stderr
    assert "1 of the 1 vectors" in dse("eval", folder, "--vectors", "v.json", "--ops", "decrypt").stderr


def test_outputs_may_use_the_room_that_supercop_gives_them(tmp_path):
    generous = {"api.h": API.replace("ABYTES 4", "ABYTES 9")}
    measure_ok(
        submission(tmp_path / "within", generous, decrypting="m[clen - 1] = 0;"), ["encrypt", "decrypt"]
    )
    assert "wrote past" in measure(submission(tmp_path / "beyond", decrypting="m[clen] = 0;")).reason


def test_the_compiler_gains_from_each_knob(tmp_path, plain):
    folder = submission(tmp_path)
    calls = 128 + 8 + 4
    zbb, zba = measure_ok(folder, ise="bitmanip"), measure_ok(folder, ise="zba")
    assert plain.instructions - zbb.instructions >= calls
    assert plain.instructions - zba.instructions == calls
    assert (zbb.units, zba.units) == (["bitperm"], ["zba"])
    joined, unrolled = measure_ok(folder, lto=True), measure_ok(folder, lto=True, unroll=True)
    assert unrolled.cycles < joined.cycles < 0.8 * plain.cycles
    assert unrolled.code_bytes > joined.code_bytes
    assert measure_ok(folder, opt="O0").cycles > 2 * plain.cycles


def test_without_known_answers_the_host_answers(tmp_path):
    assert measure_ok(submission(tmp_path / "same", {KAT_NAME: None})).known_answers == "host build"
    unportable = submission(tmp_path / "differs", {KAT_NAME: None}, "state += sizeof(long);")
    assert measure(unportable).status == "wrong"


def test_assembly_needs_known_answers_and_takes_them_from_vectors(dse, tmp_path):
    changes = {"mix.c": None, "mix.S": MIX_ASSEMBLY, "constants.inc": CONSTANTS, KAT_NAME: None}
    folder = submission(tmp_path / "asm", changes)
    assert "put a KAT file into the folder, or give --vectors" in measure(folder).reason
    write(tmp_path, {"answers.txt": aead_kat()})
    done = dse("eval", folder, "--vectors", "answers.txt", "--set", "lto=true")
    assert (done.json["known_answers"], done.json["timed_answer"]) == ("vectors", "simulated build")
    assert "81 of the 81 vectors of answers.txt fit the job, and pass" in done.stderr


def test_vectors_runs_those_that_a_point_leaves_out(dse, tmp_path):
    sampled = {
        (len(v.fields["input"]), len(v.fields["ad"])) for v in varied_sample(parse_kat(aead_kat(), ""))
    }
    length, ad_length = min({(n, 3) for n in range(9)} - sampled)
    folder = submission(tmp_path / "rare", encrypting=f"state ^= mlen == {length} && adlen == {ad_length};")
    assert dse("eval", folder, "--vectors", folder / KAT_NAME, status=1).json["status"] == "wrong"
    assert [record["status"] for record in dse("pareto", "--all").json] == ["ok"]


def test_a_hash_alone_and_beside_a_cipher(tmp_path):
    files = {"api.h": API + "#define CRYPTO_BYTES 4\n", "hash.c": HASH, "../LWC_HASH_KAT_32.txt": hash_kat()}
    alone = measure_ok(write(tmp_path / "alone", {"mix.c": MIX} | files))
    assert (alone.job["ops"], alone.known_answers) == (["hash"], "vectors")
    placeholder = {"crypto_hash.h": "", "hash.c": '#include "api.h"' + HASH}
    both = measure_ok(submission(tmp_path / "both", files | placeholder), ["encrypt", "hash"])
    assert (both.ops["hash"]["cycles"] > alone.cycles, both.known_answers) == (True, "vectors")


def test_names_never_clash_and_records_find_their_folders(dse, tmp_path):
    folders = [submission(tmp_path / name) for name in ("a/x/ref", "b/x/ref", "xoodyak")]
    catalog = open_catalog(folders)
    assert len({catalog.kernel(str(folder)).name for folder in folders} - {"xoodyak"}) == 3
    assert catalog.kernel("xoodyak").folder is None
    assert open_catalog(folders[:1]).kernel("x-ref").folder == str(folders[0])
    with pytest.raises(InputError, match=r"ref stands for .*a/x/ref and .*b/x/ref"):
        catalog.kernel("ref")

    record = dse("eval", "a/x/ref").json
    functions = {row["name"] for row in dse("profile", "--point", record["id"]).json["by_function"]}
    assert {"mix", "crypto_aead_encrypt"} <= functions
    write(folders[0], {"mix.c": MIX + "// changed\n"})
    assert dse("pareto", "--all").json == []


WORKLOAD = """
include = ["a cipher/ref", "a hash/ref"]
[[job]]
algorithm = "a cipher-ref"
ops = ["encrypt", "decrypt"]
knobs = { opt = "O2", unroll = false, lto = false, ise = "zba" }
[[job]]
algorithm = "a hash-ref"
knobs = { opt = "O2", unroll = false, lto = true, ise = "base" }
"""


@pytest.mark.long
def test_two_folders_with_the_same_symbols_are_picked_and_exported_together(dse, tmp_path):
    nested = {"mix.c": '#include "../shared/mix.h"\n', "../shared/mix.h": MIX}
    submission(tmp_path / "a cipher/ref", nested, "assert(c != m);", "m[clen - 1] = 0;")
    write(tmp_path / "a hash/ref", {"api.h": "#define CRYPTO_BYTES 4\n", "hash.c": HASH, "mix.c": MIX})
    picked = dse("pick", write(tmp_path, {"jobs.toml": WORKLOAD}) / "jobs.toml", "--workers", 1).json
    dse("export", picked["id"], "--out", "out")
    made = subprocess.run(["make", "-s", "test"], cwd=tmp_path / "out", capture_output=True, text=True)
    assert made.stdout.count("cycles measured") == 2 and "differ" not in made.stdout, (
        made.stdout + made.stderr
    )


@pytest.mark.long
def test_instructions_are_proposed_for_a_folder(dse, tmp_path):
    submission(tmp_path / "ref")
    best, *_ = dse("propose", "--algs", "ref", "--workers", 1).json
    assert best["proved"] and best["results"][0]["cycles"] < best["results"][0]["baseline_cycles"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"api.h": API.replace("NPUB", "NONCE")}, "api.h: sizes are missing; define CRYPTO_NPUBBYTES"),
        ({"api.h": API + "#error unfinished\n"}, "ref/api.h:7:2: error: #error unfinished"),
        ({"api.h": API.replace("2 * WORD", "16")}, f"{KAT_NAME}: no vector there fits"),
        ({KAT_NAME: aead_kat().replace("CT = ", "CT = x", 1)}, f"{KAT_NAME}:1: output is"),
        ({KAT_NAME: aead_kat() + "Count = 82\nKey = 00\n"}, f"{KAT_NAME}:568: this vector has no NONCE"),
        ({"encrypt.c": None, "mix.c": None, "encrypt.cpp": CIPHER}, "no source to build"),
        ({"api.h": None, "a/b/c/api.h": API}, "name one implementation, such as"),
    ],
)
def test_a_bad_folder_is_refused_with_place_and_remedy(tmp_path, changes, words):
    with pytest.raises(InputError, match=re.escape(words)):
        open_catalog().kernel(str(submission(tmp_path / "ref", changes)))


def test_the_sample_is_small_and_covers_the_edges():
    sample = varied_sample(parse_kat(aead_kat(32), KAT_NAME))
    shapes = {(len(vector.fields["input"]), len(vector.fields["ad"])) for vector in sample}
    assert len(shapes) == len(sample) == 16
    assert shapes >= {(0, 0), (32, 32), (0, 32), (32, 0), (16, 16), (15, 17), (17, 15)}


def test_spearman_shares_tied_ranks():
    assert spearman([(1, 10), (2, 1000), (3, 100), (4, 10_000)]) == 0.8  # 1 - 6 * 2 / (4 * 15)
    assert spearman([(1, 5), (2, 5), (3, 7)]) == pytest.approx(3**0.5 / 2, abs=1e-4)
    assert spearman([(1, 5), (2, 5), (3, 5)]) is None


STUDY = """
title = "A study of submissions"
[sources]
tables = ["size", "speed"]
stand_ins = { B = "ascon128 lang=c" }
folder = { basis = "other-tool" }
stand_in = { basis = "other-code" }
neither = { basis = "other-code", empty = "No code." }
[[table]]
name = "size"
point = "{kernel}"
columns = [
    { name = "all", measure = "symbol_bytes('O2')" },
    { name = "table", measure = "symbol_bytes('O0', 'table')" },
]
rows = { A = [1, 16], B = [3, 116], C = [2, 16], D = [4, 16] }
[[table]]
name = "speed"
point = "{kernel}"
measure = "instructions"
columns = ["ENC"]
rows = { A = 1, B = 2, C = 3 }
"""


def test_a_study_measures_the_folders_named_after_its_rows(dse, tmp_path, plain):
    write(tmp_path, {"study.toml": STUDY})
    submission(tmp_path / "sources/a")
    submission(tmp_path / "sources/B/crypto_aead/v1/ref", {"unused.c": "const char table[100] = {1};"})
    submission(tmp_path / "sources/C", encrypting="for (volatile int i = 0; i < 100000; i++);")
    done = dse("reproduce", "study.toml", "--sources", "sources", "--max-cycles", 50_000, "--workers", 1)
    cells = {(cell["table"], cell["row"], cell["column"]): cell for cell in done.json}
    # B's files both define `table`, so they cannot be compiled as one.
    assert [cells["size", row, "table"]["measured"] for row in "AB"] == [16, 116]
    assert cells["size", "A", "table"]["column_rank_correlation"] == 1
    assert cells["size", "A", "all"]["measured"] < cells["size", "C", "all"]["measured"]
    assert (cells["size", "D", "all"]["measured"], cells["size", "D", "all"]["note"]) == (None, "No code.")
    assert cells["speed", "A", "ENC"]["measured"] == plain.instructions
    assert "--max-cycles" in cells["speed", "C", "ENC"]["note"]

    alone = dse("reproduce", "study.toml", "--table", "speed").json
    assert [(cell["row"], cell["basis"]) for cell in alone if cell["measured"]] == [("B", "other-code")]
    refused = dse("reproduce", "study.toml", "--sources", "sources/B", status=2)
    assert "no folder there is named after a row" in refused.stderr
