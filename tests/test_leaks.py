"""The verdict on constant time: what leaks, what does not, and where a leak is said to be."""

import random
import re
from contextlib import nullcontext
from dataclasses import replace

import pytest

from dse.build.api_sizes import open_catalog
from dse.cli.options import chosen_point, include
from dse.design.job import JobChoice
from dse.errors import InputError
from dse.measure.bench import Bench
from dse.measure.constant_time import follow_secrets
from dse.workers.workspace import Workspace
from tests.support import write_toy_kernel


def verdict_on(tmp_path, kernel, *settings, ops=None, length=None, units=(), rewrite=None):
    workspace = Workspace(tmp_path / "results")
    include(workspace, list(units))
    point = chosen_point(workspace, str(kernel), None, list(settings), JobChoice(ops, length, None))
    return follow_secrets(Bench(replace(workspace.request(point), rewrite=rewrite)))[1]


def places(leaks):
    return [(leak["kind"], leak["function"]) for leak in leaks]


def line_of(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


def write_c_kernel(folder, kind, code, manifest="", **constants):
    folder.mkdir()
    sizes = "".join(f"{name} = {value}\n" for name, value in constants.items())
    (folder / "kernel.toml").write_text(
        f'kind = "{kind}"\n{manifest}\n[constants]\n{sizes}[sources]\n"code.c" = true\n'
        '[knobs.opt]\nvalues = ["O2", "O0", "Os"]\n'
    )
    (folder / "code.c").write_text(f"#include <stdint.h>\n#include <string.h>\n{code}")
    return folder


# ---- Single instructions. In the toy kernel, t1 is the key and t0 the sum of key and input.

LEAKING = {
    "rare": ("li t2, 0x12345678\nbne t1, t2, 1f\nnop\n1:", "branch"),
    "through_memory": (
        "sb t1, -3(sp)\nlw t2, -4(sp)\nbltz t2, 1f\nsrli t2, t2, 8\nbeqz t2, 1f\n1:",
        "branch",
    ),
    "carry": ("andi t2, t1, 1\naddi t2, t2, 255\nsrli t2, t2, 8\nbeqz t2, 1f\n1:", "branch"),
    "jump": ("la t2, 1f\nandi t3, t1, 4\nadd t2, t2, t3\njr t2\n1: nop", "branch"),
    "load": ("andi t2, t1, 1\nadd t2, t2, a2\nlbu t2, 0(t2)", "address"),
    "store": ("andi t2, t1, 4\nsub t2, sp, t2\nsw zero, -4(t2)", "address"),
}
HARMLESS = {
    "masked": "slli t2, t1, 8\nori t2, t2, 3\nandi t2, t2, 0xff\nbeqz t2, 1f\n1:",
    "neighbour": "sw zero, -4(sp)\nsb t1, -3(sp)\nlbu t2, -4(sp)\nbeqz t2, 1f\n1:",
    "overwritten": "sw t1, -4(sp)\nsw a2, -4(sp)\nlw t2, -4(sp)\nlw t2, 0(t2)",
    "in_range": "andi t2, t1, 15\nli t3, 16\nbltu t2, t3, 1f\n1:",
    "cancelled": "xor t2, t1, t1\nbeqz t2, 1f\n1:",
    "packed": "pack t2, zero, t1\nrori t2, t2, 8\nandi t2, t2, 0xff\nbeqz t2, 1f\n1:",
}


@pytest.mark.parametrize("case", LEAKING)
def test_a_secret_that_steers_is_a_leak(tmp_path, case):
    code, kind = LEAKING[case]
    toy = write_toy_kernel(tmp_path / "toy", case=code)
    assert places(verdict_on(tmp_path, toy, "extra=case").leaks) == [(kind, "toy_encrypt")]


@pytest.mark.parametrize("case", HARMLESS)
def test_public_bits_beside_a_secret_may_steer(tmp_path, case):
    toy = write_toy_kernel(tmp_path / "toy", case=HARMLESS[case])
    assert verdict_on(tmp_path, toy, "extra=case").constant_time


# ---- C

CIPHER = """
#include "crypto_declassify.h"
static volatile uint32_t sink;
HELPERS
void mine_setkey(uint32_t *context, const uint32_t *key) {
    SETKEY
    context[0] = key[0] ^ key[1];
}
void mine_encrypt(const uint32_t *context, uint32_t *out, const uint32_t *in) { *out = *in + *context; }
void mine_decrypt(const uint32_t *context, uint32_t *out, const uint32_t *in) { *out = *in - *context; }
"""


def cipher(tmp_path, setkey, helpers="", manifest=""):
    code = CIPHER.replace("SETKEY", setkey).replace("HELPERS", helpers)
    return write_c_kernel(tmp_path / "mine", "block", code, manifest, key_bytes=8, block_bytes=4)


def test_a_record_and_a_profile_name_the_line(dse, tmp_path):
    folder = cipher(tmp_path, "if (key[0] == key[1] + 1) sink = 1;")
    line = line_of(folder / "code.c", "key[1] + 1")
    leak = {"kind": "branch", "function": "mine_setkey", "file": str(folder / "code.c"), "line": line}
    record = dse("eval", folder, "--constant-time").json
    assert (record["constant_time"], record["leaks"], record["accepted_leaks"]) == (False, [leak], [])
    assert dse("profile", folder).json["leaks"] == [leak]
    assert re.search(
        rf"Leaks\n.*\n.*\nbranch +mine_setkey .*code.c +{line}",
        dse("profile", folder, "--format", "table").stdout,
    )


@pytest.mark.parametrize("cycles", [0, 1_100_000])
def test_a_leak_in_the_second_call_counts_in_a_job_of_any_length(tmp_path, cycles):
    setkey = f"""for (int i = 0; i < {cycles // 5}; i++) sink = 0;
        static uint32_t last, used;
        if (used && last == key[0]) sink = 1;
        last = key[0], used = 1;"""
    assert places(verdict_on(tmp_path, cipher(tmp_path, setkey)).leaks) == [("branch", "mine_setkey")]


@pytest.mark.parametrize(("declassified", "is_constant_time"), [(4, True), (3, False)])
def test_declassified_bytes_are_public(tmp_path, declassified, is_constant_time):
    setkey = f"uint32_t x = key[0]; crypto_declassify(&x, {declassified}); if (x >> 24) sink = 1;"
    assert verdict_on(tmp_path, cipher(tmp_path, setkey)).constant_time is is_constant_time


@pytest.mark.parametrize("opt", ["O2", "O0"])
def test_leaks_within_a_public_function_are_accepted_whether_inlined_or_not(tmp_path, opt):
    helpers = """
        __attribute__((noinline)) static void helper(uint32_t x) { if (x == 7) sink = 1; }
        static void sample(uint32_t x) { if (x == 9) sink = 2; helper(x); sink = 3; }"""
    folder = cipher(tmp_path, "sample(key[0]); OTHER", helpers, 'public = ["sample"]')
    code = (folder / "code.c").read_text()
    (folder / "code.c").write_text(code.replace("OTHER", ""))
    verdict = verdict_on(tmp_path, folder, f"opt={opt}")
    assert verdict.constant_time
    assert places(verdict.accepted_leaks) == [("branch", "helper"), ("branch", "sample")]

    (folder / "code.c").write_text(code.replace("OTHER", "helper(key[1]);"))
    assert places(verdict_on(tmp_path, folder, f"opt={opt}").leaks) == [("branch", "helper")]


@pytest.mark.parametrize(
    ("name", "is_known"),
    [("mine_sample", True), ("unused", True), ("__udivsi3", True), ("mine_sampel", False), ("unuse", False)],
)
def test_a_public_function_must_be_in_the_source_of_some_variant(tmp_path, name, is_known):
    folder = cipher(tmp_path, "", "#if 0\nvoid unused(void) {}\n#endif", f'public = ["{name}"]')
    (folder / "other.c.j2").write_text("void {{ prefix }}_sample({{ a }}_{{ b }} x) {}")
    refusal = pytest.raises(InputError, match=f"kernel.toml:2: no source names a function {name};")
    with nullcontext() if is_known else refusal:
        assert open_catalog([folder]).kernel("mine").public_functions == (name,)


# ---- Tags. The tag is the IV of the encryption, so a forgery changes every byte of the tag that is computed.

SYNTHETIC_IV = """
typedef uint8_t u8;
static volatile u8 sink;
static uint32_t mix(uint32_t x) { x ^= x << 13; x += x >> 17; x ^= x << 5; return x + (x >> 11); }
static uint32_t absorb(uint32_t x, const u8 *data, size_t n) { while (n--) x = mix(x + *data++); return x; }
static void mac(u8 *tag, const u8 *text, size_t n, const u8 *key) {
    uint32_t x = absorb(absorb(1, key, 4), text, n);
    for (int i = 0; i < 8; i++) tag[i] = x = mix(x);
}
static void stream(u8 *out, const u8 *in, size_t n, const u8 *tag, const u8 *key) {
    uint32_t x = absorb(absorb(2, key, 4), tag, 8);
    while (n--) *out++ = *in++ ^ (x = mix(x));
}
__attribute__((noinline)) static int differ(const u8 *a, const u8 *b, int n) {
    unsigned difference = 0;
    while (n--) difference |= a[n] ^ b[n];
    return -(int)((difference + 255) >> 8);
}
#define ARGUMENTS u8 *out, const u8 *in, size_t n, const u8 *ad, size_t ad_n, const u8 *nonce, const u8 *key
void siv_encrypt(ARGUMENTS) {
    mac(out + TAG_AT, in, n, key);
    stream(out + TEXT_AT, in, n, out + TAG_AT, key);
}
__attribute__((noinline)) static int open(ARGUMENTS) {
    u8 tag[8];
    n -= 8;
    const u8 *given = in + TAG_AT;
    stream(out, in + TEXT_AT, n, given, key);
    mac(tag, out, n, key);
    CHECK
}
int siv_decrypt(ARGUMENTS) { int result = open(out, in, n, ad, ad_n, nonce, key); CALLER return result; }
"""
WIPE = "int result = differ(tag, given, 8); if (result) memset(out, 0, n); return result;"
WORDS = """volatile uint32_t d = 0;
    for (int i = 0; i < 8; i++) d |= (uint32_t)(tag[i] ^ given[i]) << i % 4 * 8;"""
TAG_CHECKS = {
    "no branch": ("return differ(tag, given, 8);", "", True),
    "one branch": (WIPE, "", True),
    "the caller tests it again": (
        WIPE.replace("memset(out, 0, n)", "return -1"),
        "if (result) sink = 1;",
        True,
    ),
    "memcmp": ("return memcmp(tag, given, 8);", "", False),
    "two halves": (
        "if (differ(tag, given, 4)) return -1; if (differ(tag + 4, given + 4, 4)) return sink = 1; return 0;",
        "",
        False,
    ),
    "a half, then the rest": (
        "if (differ(tag, given, 4)) return -1; return differ(tag + 4, given + 4, 4);",
        "",
        False,
    ),
    "a bit of the message": ("if (out[0] & 1) sink = 1;" + WIPE, "", False),
    "the difference itself": ("if ((tag[0] ^ given[0]) & 4) sink = 1;" + WIPE, "", False),
    "each half without an early exit": (
        "int bad = 0; if (differ(tag, given, 4)) sink = 1, bad = -1;"
        "if (differ(tag + 4, given + 4, 4)) sink = 2, bad = -1; return bad;",
        "",
        False,
    ),
    "a half, then the whole": (
        "if (differ(tag, given, 4)) sink = 1; return differ(tag, given, 8);",
        "",
        False,
    ),
    "one rare difference": (f"{WORDS} if (d == 0x12345) sink = 1; if (d) return -1; return 0;", "", False),
    "a near miss": (f"{WORDS} if (d < 256) sink = 1; return -(d != 0);", "", False),
    "a near miss, after the verdict": (f"{WORDS} if (d) sink = 1; if (d > 1) sink = 2; return d;", "", False),
    "a rare difference that passes for none": (
        f"{WORDS} volatile int odd = (d == 0) | (d == 0x12345); if (odd) sink = 1; return -(d != 0);",
        "",
        False,
    ),
    "a table by the verdict": (
        "static volatile u8 seen[3]; int result = differ(tag, given, 8); seen[-result] = 1; return result;",
        "",
        True,
    ),
    "a table by the verdict and a near miss": (
        f"{WORDS} static volatile u8 seen[3]; seen[(d != 0) + (d == 1)] = 1; return -(d != 0);",
        "",
        False,
    ),
    "two comparisons, joined before the branch": (
        "int result = differ(tag, given, 4) | differ(tag + 4, given + 4, 4);"
        "if (result < 0) sink = 1; return result;",
        "",
        True,
    ),
    "a wipe that tests the verdict for each byte": (
        "volatile int result = differ(tag, given, 8); while (n--) if (result) out[n] = 0; return result;",
        "",
        True,
    ),
    "each half of the difference": (
        f"{WORDS} if (d >> 16) sink = 1; if (d << 16) sink = 2; return d;",
        "",
        False,
    ),
    "the difference, then a verdict made from it": (
        f"{WORDS} if (d) sink = 1; return (int32_t)(d | -d) >> 31;",
        "if (result) sink = 2;",
        True,
    ),
}


@pytest.mark.parametrize(("opt", "tag_at", "text_at"), [("O2", "n", "0"), ("O0", "0", "8")])
@pytest.mark.parametrize("case", TAG_CHECKS)
def test_only_the_validity_of_a_tag_is_public(tmp_path, case, opt, tag_at, text_at):
    check, caller, is_constant_time = TAG_CHECKS[case]
    code = SYNTHETIC_IV.replace("CHECK", check).replace("CALLER", caller)
    code = code.replace("TAG_AT", tag_at).replace("TEXT_AT", text_at)
    folder = write_c_kernel(tmp_path / "siv", "aead", code, key_bytes=4, nonce_bytes=4, tag_bytes=8)
    verdict = verdict_on(tmp_path, folder, f"opt={opt}", ops=["decrypt"], length=12)
    assert verdict.constant_time is is_constant_time, verdict


# ---- Units

UNIT_MANIFEST = """
verilog = "moody.v"
xlen = [32]
stateful = true
instructions = [
  { name = "early", group = "all", encoding = "0000000 rs2 rs1 000 rd 1111011" },
  { name = "steady", group = "all", encoding = "0000000 rs2 rs1 001 rd 1111011" },
  { name = "keep", group = "all", encoding = "0000000 rs2 rs1 010 rd 1111011" },
  { name = "recall", group = "all", encoding = "0000000 rs2 rs1 011 rd 1111011" },
  { name = "status", group = "all", encoding = "0000000 rs2 rs1 100 rd 1111011" },
  { name = "ponder", group = "all", encoding = "0000000 rs2 rs1 101 rd 1111011" },
  { name = "overhear", group = "all", encoding = "0000000 rs2 rs1 110 rd 1111011" },
]
"""
UNIT = """
module unit_moody (
    input wire clk, input wire rst, input wire valid,
    input wire op_early, input wire op_steady, input wire op_keep, input wire op_recall,
    input wire op_status, input wire op_ponder, input wire op_overhear,
    input wire [31:0] rs1, input wire [31:0] rs2, output wire ready, output wire [31:0] result
);
    reg [1:0] step;
    reg [3:0] rest, kept, uses;
    reg was_odd;
    always @(posedge clk) begin
        step <= rst || !valid || ready ? 2'd0 : step + 2'd1;
        rest <= step == 0 ? rs2[3:0] : rest >> 2;  // it loads in every idle cycle too
        was_odd <= rs1[0];
        if (rst) {kept, uses} <= 0;
        else if (valid && op_keep) {kept, uses} <= {rs1[3:0], uses + 4'd1};
    end
    assign ready = op_early ? step != 0 && rest == 0
                 : op_steady ? step == 3
                 : op_ponder ? kept == 0 || step == 1
                 : op_overhear ? was_odd || step == 1 : 1'b1;
    assign result = op_recall ? {28'b0, kept} : op_status ? {28'b0, uses} : rs1 ^ rs2;
endmodule
"""
TEST_IT = "\nbeqz t2, 1f\n1:"
WITH_UNITS = {
    "secret_latency": ("early t2, a2, t1", ["latency"]),
    "public_latency": ("early t2, t1, a2", []),
    "bits_that_it_ignores": ("slli t2, t1, 4\nearly t2, a2, t2", []),
    "fixed_latency": ("steady t2, t1, t1", []),
    "result": ("steady t2, t1, a2" + TEST_IT, ["branch"]),
    "state": ("keep zero, t1, zero\nrecall t2, zero, zero" + TEST_IT, ["branch"]),
    "public_state": ("keep zero, a2, t1\nrecall t2, zero, zero" + TEST_IT, []),
    "other_state": ("keep zero, t1, zero\nstatus t2, zero, zero" + TEST_IT, []),
    "latency_by_state": ("keep zero, t1, zero\nponder t2, zero, zero", ["latency"]),
    "latency_in_the_next_call": ("ponder t2, zero, zero\nkeep zero, t1, zero", ["latency"]),
    "latency_by_another_instruction": ("mv t2, t1\noverhear t2, zero, zero", ["latency"]),
    "unit_address": ("andi t2, t1, 32\nsub t2, sp, t2\naddi t2, t2, -32\nsm3sw t2", ["address"]),
    "unit_memory": ("sm3iw a0, 1\naddi t2, sp, -32\nsm3sw t2\nlw t2, 0(t2)" + TEST_IT, ["branch"]),
    "public_memory": ("sm3iw zero, 0\naddi t2, sp, -32\nsw t1, 0(t2)\nsm3sw t2\nlw t2, 0(t2)" + TEST_IT, []),
}


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("aes32esi t2, zero, t1, 0", ["branch"]),
        ("aes32esi t2, t1, t1, 0\naes32esi t2, zero, a2, 0", []),
        ("aes32esi t2, zero, t1, 0\nsrli t2, t2, 8", []),
    ],
    ids=["secret", "after_a_secret", "other_bytes"],
)
@pytest.mark.parametrize("latency", [pytest.param(1, marks=pytest.mark.long), 2])
def test_a_two_cycle_form_leaks_what_the_single_cycle_does(tmp_path, latency, code, kinds):
    toy = write_toy_kernel(tmp_path / "toy", case=code + TEST_IT)
    verdict = verdict_on(tmp_path, toy, "extra=case", "units=zkne", f"aes-sm4.latency={latency}")
    assert [leak["kind"] for leak in verdict.leaks] == kinds


@pytest.mark.parametrize("case", WITH_UNITS)
def test_secrets_flow_through_units_as_their_netlists_allow(tmp_path, case):
    code, kinds = WITH_UNITS[case]
    unit = tmp_path / "moody"
    unit.mkdir()
    (unit / "unit.toml").write_text(UNIT_MANIFEST)
    (unit / "moody.v").write_text(UNIT)
    toy = write_toy_kernel(tmp_path / "toy", case=code)
    verdict = verdict_on(tmp_path, toy, "extra=case", units=[unit])
    assert [leak["kind"] for leak in verdict.leaks] == kinds


# ---- Mutants of built-in kernels


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "point",
    ["speck128", "chacha20 lang=c", "sha256 unroll=8", "aes128 ise=zkn", "ascon128 ise=bitmanip", "xoodyak"],
)
def test_a_rare_branch_in_a_built_in_kernel_is_caught(tmp_path, point, seed):
    """A branch compares the result of a random `xor` with `sp`. One secret in 2**32 takes it."""
    workspace, (name, *settings) = Workspace(tmp_path / "results"), point.split()
    request = workspace.request(chosen_point(workspace, name, None, settings, JobChoice()))
    original = Bench(request)
    assert follow_secrets(original)[1].constant_time

    def mutant(file, xor):
        text = original.build.assemblies[file]
        changed = f"{text[: xor.end()]}    beq {xor[1]}, sp, 99f\n    nop\n99:\n{text[xor.end() :]}"
        return Bench(replace(request, rewrite=lambda assemblies: {**assemblies, file: changed}))

    xors = [
        (file, xor)
        for file, text in original.build.assemblies.items()
        for xor in re.finditer(r"^\s*xor\s+(\w+),.*\n", text, re.MULTILINE)
    ]
    random.Random(f"{point} {seed}").shuffle(xors)
    mutants = (mutant(*xor) for xor in xors)
    executed = next(bench for bench in mutants if instructions(bench) > instructions(original))
    assert {leak["kind"] for leak in follow_secrets(executed)[1].leaks} == {"branch"}


def instructions(bench):
    return sum(call.reply.instructions for call in bench.timed_run().calls)


# ---- Places

ASSEMBLY = """/* A comment
   of two lines. */
#define KEY t1
    .globl lookup
    .type lookup, @function
lookup:
    lw KEY, 0(a0)
    andi KEY, KEY, 32
    sub KEY, sp, KEY
    addi KEY, KEY, -32
    sm3sw KEY
    ret
    .size lookup, . - lookup
"""


def test_a_leak_in_an_assembly_file_has_its_line_even_in_an_added_instruction(tmp_path):
    folder = cipher(
        tmp_path,
        "lookup(key);",
        "#ifdef __riscv\nvoid lookup(const void *);\n#else\n#define lookup(x)\n#endif",
    )
    (folder / "lookup.S").write_text(ASSEMBLY)
    manifest = (folder / "kernel.toml").read_text()
    sources = "[knobs.lang]\nvalues = ['asm', 'c']\n[sources]\n'lookup.S' = \"lang == 'asm'\"\n"
    (folder / "kernel.toml").write_text(manifest.replace("[sources]\n", sources))
    file = folder / "lookup.S"
    assert verdict_on(tmp_path, folder).leaks == [
        {"kind": "address", "function": "lookup", "file": str(file), "line": line_of(file, "sm3sw")}
    ]


def test_a_leak_in_rewritten_code_has_its_line_in_the_assembly(tmp_path):
    texts = {}

    def rewrite(assemblies):
        texts.update({name: text.replace("\tret", "\tnop\n\tret") for name, text in assemblies.items()})
        return texts

    folder = cipher(tmp_path, "if (key[0] == 7) sink = 1;")
    (leak,) = verdict_on(tmp_path, folder, rewrite=rewrite).leaks
    assert leak["function"] == "mine_setkey"
    assert texts[leak["file"]].splitlines()[leak["line"] - 1].split()[0] in ("beq", "bne")
