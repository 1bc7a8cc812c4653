"""`dse profile` recognizes built-in algorithms in a user's code, and says what their kernels cost."""

import pytest

from dse import examples
from dse.advice import known_signatures
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure.profile import profile
from dse.workers.workspace import Workspace
from tests.support import ROOT
from tests.test_submissions import write

# A cipher in the manner of a byte-wise AES, and beside it code that has nothing to do with it.
STEPS = """
#define APART __attribute__((noinline))
static const TYPE box[256] = {NUMBERS};
unsigned char state[16];
APART void substitute(void) { for (int i = 0; i < 16; i++) state[i] = box[state[i]] >> SHIFT; }
APART void mix(void) { for (int i = 1; i < 16; i++) state[i] ^= state[i - 1]; }
APART void shared(void) { state[0]++; }
APART void cipher(void) { for (int round = 0; round < 10; round++) substitute(), mix(), shared(); }
APART void blink(void) { for (volatile int i = 0; i < 300; i++) shared(); }
int main(void) { for (int block = 0; block < 9; block++) cipher(); blink(); return 0; }
"""
SBOX_START = [0x63, 0x7C, 0x77, 0x7B, 0xF2, 0x6B, 0x6F, 0xC5, 0x30, 0x01, 0x67, 0x2B]  # FIPS 197, table 4


def program(folder, code):
    return write(folder, {"program.toml": 'sources = ["main.c"]\n', "main.c": code})


def steps(numbers, kind="unsigned char", shift=0):
    return STEPS.replace("TYPE", kind).replace("NUMBERS", str(numbers)[1:-1]).replace("SHIFT", str(shift))


def profiled(tmp_path, name, knobs=None):
    workspace = Workspace(tmp_path / "results")
    kernel, settings = workspace.catalog.kernel(str(name)), {knob: [v] for knob, v in (knobs or {}).items()}
    point = variants.one_point(kernel, workspace.catalog.platform, settings, JobChoice().for_kernel(kernel))
    own = workspace.catalog.kernel(str(program(tmp_path / "empty", "int main(void) { return 0; }")))
    return profile(workspace.request(point), known_signatures(workspace, own))


def test_the_steps_of_a_cipher_count_towards_it_and_its_kernel_is_priced(dse, tmp_path):
    found = dse("profile", program(tmp_path / "app", steps(SBOX_START))).json
    (advice,) = found["recognized"]
    cycles = {share["name"]: share["cycles"] for share in found["by_function"]}
    assert (advice["algorithm"], set(advice["functions"])) == ("aes128", {"cipher", "substitute", "mix"})
    assert advice["cycles"] == cycles["cipher"] + cycles["substitute"] + cycles["mix"]
    assert [cost["ise"] for cost in advice["built_in"]] == ["base", "zkn"]
    assert advice["built_in"][1]["cycles"] == dse("eval", "aes128", "--set", "ise=zkn").json["cycles"]
    assert "add [uses.aes128] to program.toml, and call aes128_setkey" in advice["how_to_link"]


@pytest.mark.parametrize(
    ("code", "algorithms"),
    [
        (steps([byte << 16 | 0xAB0000CD for byte in SBOX_START], "unsigned", 16), ["aes128"]),
        (steps([*SBOX_START[:5], 0, *SBOX_START[6:]]), []),
        (steps(SBOX_START).replace("block < 9", "block < state[0]"), []),
    ],
    ids=["within wider entries", "another table", "never used"],
)
def test_a_table_counts_if_it_is_the_algorithms_and_is_used(tmp_path, code, algorithms):
    found = profiled(tmp_path, program(tmp_path / "app", code), {"core.c": True})
    assert [each.algorithm for each in found.recognized] == algorithms


def test_constants_in_unrolled_code_name_one_algorithm(tmp_path):
    constants = ("428a2f98d728ae22", "7137449123ef65cd", "b5c0fbcfec4d3b2f", "e9b5dba58189dbbc")  # FIPS 180-4
    for algorithm, digits in (("sha256", 8), ("sha512", 16)):
        rounds = "".join(f"x ^= 0x{constant[:digits]}u;" for constant in constants)
        code = f"volatile unsigned long long x; int main(void) {{ {rounds} return 0; }}"
        found = profiled(tmp_path, program(tmp_path / f"own-{algorithm}", code))
        assert [each.algorithm for each in found.recognized] == [algorithm]


def test_a_kernel_that_is_linked_already_is_not_advised(tmp_path):
    examples.write_program(tmp_path / "boot")
    with (tmp_path / "boot/program.toml").open("a") as manifest:
        manifest.write("[uses.aes128]\n")
    workspace = Workspace(tmp_path / "results")
    known = known_signatures(workspace, workspace.catalog.kernel(str(tmp_path / "boot")))
    assert "sha256" in known
    assert "aes128" not in known


SIGNED = [
    path.parent.name
    for path in sorted((ROOT / "kernels").glob("*/kernel.toml"))
    if "[signatures]" in path.read_text()
]
# The default variants of these do without the constants that other people's code has.
WITH_THE_CONSTANTS = {"hight": {"deltas": "table"}}
# These kernels keep their constants in a layout of their own.
REARRANGED = {"ascon-aead128", "ghash", "ml-dsa-44", "ml-kem-768", "tdea"}


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(set(SIGNED) - REARRANGED))
def test_a_kernels_own_code_is_recognized_as_it_and_as_no_other(tmp_path, name):
    found = profiled(tmp_path, name, WITH_THE_CONSTANTS.get(name))
    assert [each.algorithm for each in found.recognized] == [name]
