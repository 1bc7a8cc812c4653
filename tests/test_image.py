"""Several jobs in one image: each gets its own answers, whatever names the others use."""

import random

import pytest

from dse.build.sections import section_sizes
from dse.design.job import Job
from dse.design.point import Point
from dse.measure.design import Design
from dse.measure.record import Record
from dse.measure.replies import ReadReply
from dse.measure.simulator import Simulator
from dse.tools.runner import write_files
from dse.workers.picks import image_of, selection_of
from dse.workers.workspace import Workspace

WORD = 2**32
NAMES = ["init", "init_v2", "sbox", "state", "key", "table", "round"]


def definitions(name, value):
    """Each way to give a name a meaning: another file's text, hash.c's, an expression and its value."""
    on_first_use = f"({name} ? {name} : ({name} = {value}))"
    function = f"unsigned {name}(void)"
    text = f"{name} key".encode()
    return {
        "function": (f"{function} {{ return {value}; }}", f"{function};", f"{name}()", value),
        "weak function": (
            f"__attribute__((weak)) {function} {{ return {value}; }}",
            f"{function};",
            f"{name}()",
            value,
        ),
        "overridden weak function": (
            f"__attribute__((weak)) {function} {{ return 0; }}",
            f"{function} {{ return {value}; }}",
            f"{name}()",
            value,
        ),
        "absent weak function": ("", f"__attribute__((weak)) {function};", f"({name} ? {name}() : 5)", 5),
        "constant": (f"const unsigned {name} = {value};", f"extern const unsigned {name};", name, value),
        "variable": (f"unsigned {name} = {value};", f"extern unsigned {name};", name, value),
        "zeroed variable": (f"unsigned {name} = 0;", f"extern unsigned {name};", on_first_use, value),
        "common variable": (f"unsigned {name};", f"unsigned {name};", on_first_use, value),
        "thread variable": (
            f"__thread unsigned {name};",
            f"extern __thread unsigned {name};",
            on_first_use,
            value,
        ),
        "static variable": ("", f"static volatile unsigned {name};", on_first_use, value),
        "state behind a function": (
            f"unsigned *{name}(void) {{ static unsigned kept; return &kept; }}",
            f"unsigned *{name}(void);",
            f"(*{name}() ? *{name}() : (*{name}() = {value}))",
            value,
        ),
        "caller of the folder's own code": (
            f"unsigned callback(void);\n{function} {{ return callback() + 1; }}",
            f"{function};",
            f"{name}()",
            None,
        ),
        "string": (
            f'const char *{name}(void) {{ return "{name} key"; }}',
            f"const char *{name}(void);",
            f"{name}()[{len(name)}] + {name}()[{len(name) + 1}]",
            text[len(name)] + text[len(name) + 1],
        ),
    }


def write_hash(folder, rng):
    """Writes a folder whose digest depends on what each of its names means. Returns it, and the kinds."""
    own = rng.randrange(1, 999)
    files, declarations, steps, digest, kinds = (
        {},
        [f"unsigned callback(void) {{ return {own}; }}"],
        [],
        0,
        set(),
    )
    for name in rng.sample(NAMES, 6):
        kind, (other_file, declaration, expression, value) = rng.choice(
            list(definitions(name, rng.randrange(1, 999)).items())
        )
        files |= {f"{name}.c": f"{other_file}\n"} if other_file else {}
        declarations.append(declaration)
        steps.append(f"digest = digest * 33 + {expression};")
        digest = (digest * 33 + (own + 1 if value is None else value)) % WORD
        kinds.add(kind)
    has_own_library_function = rng.random() < 0.5
    if has_own_library_function:
        files["library.c"] = f"int ffs(int bits) {{ return bits + {own}; }}\n"
    steps.append("int (*volatile first_set)(int) = ffs; digest += first_set(8);")
    digest = (digest + (8 + own if has_own_library_function else 4)) % WORD
    files["api.h"] = "#define CRYPTO_BYTES 4\n"
    files["hash.c"] = "\n".join(
        [
            "int ffs(int);",
            *declarations,
            "int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {",
            "unsigned digest = 0;",
            *steps,
            "for (int index = 0; index < 4; index++) out[index] = digest >> 8 * index;",
            "return 0; }\n",
        ]
    )
    write_files(folder, files)
    return digest.to_bytes(4, "little"), kinds


def image_in(workspace, *points):
    records = [Record(p.id, p.algorithm, {}, p.job.to_json(), changes=dict(p.changes)) for p in points]
    return image_of(workspace, selection_of(workspace, records))


def digests(image, rounds=2):
    """Calls each job's hash function in turn, on the RTL."""
    calls = [f"call {job['hash']} 80800000 80800100 0\nread 80800000 4\n" for job in image.functions]
    replies = Simulator(Design(image.hardware)).run_script(image.program.path, "".join(calls * rounds), 10**5)
    return [reply.data for reply in replies if isinstance(reply, ReadReply)]


@pytest.mark.parametrize(
    "seeds", [range(10), pytest.param(range(10, 100), marks=pytest.mark.long)], ids=["few", "many"]
)
def test_folders_with_clashing_names_of_every_kind_keep_their_own_answers(tmp_path, seeds):
    seen = set()
    for seed in seeds:
        rng, workspace, points, expected = random.Random(seed), Workspace(tmp_path), [], []
        for name in ("alpha", "beta"):
            digest, kinds = write_hash(tmp_path / str(seed) / name, rng)
            kernel = workspace.catalog.kernel(str(tmp_path / str(seed) / name))
            points.append(Point(kernel.name, {"lto": True} if rng.random() < 0.2 else {}, Job(("hash",), 0)))
            expected.append(digest)
            seen |= kinds
        assert digests(image_in(workspace, *points)) == expected * 2, seed
    assert seen == definitions("x", 1).keys()


TABLE = "const unsigned char table[256] = {1, 2, 3};\n"
HASH = """
extern QUALIFIER unsigned char table[256];
int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {
    *out = table[length] + NUMBER;
    return 0;
}
"""


@pytest.mark.parametrize(("qualifier", "copies"), [("const", 1), ("", 2)])
def test_an_equal_table_counts_once_unless_it_can_be_written(tmp_path, qualifier, copies):
    workspace, points = Workspace(tmp_path), []
    for number, name in enumerate(("alpha", "beta")):
        source = HASH.replace("QUALIFIER", qualifier).replace("NUMBER", str(number))
        files = {
            "api.h": "#define CRYPTO_BYTES 1\n",
            "hash.c": source,
            "table.c": TABLE.replace("const", qualifier),
        }
        write_files(tmp_path / name, files)
        points.append(Point(workspace.catalog.kernel(str(tmp_path / name)).name, {}, Job(("hash",), 0)))
    assert image_in(workspace, *points).sizes.static == 256 * copies


def test_a_kernel_keeps_its_public_names_beside_another_variant_of_itself(tmp_path):
    points = [
        Point("aes128-ctr", {}, Job(("encrypt",), 16)),
        Point("aes128", {"ise": "zkn"}, Job(("encrypt",), 16)),
    ]
    image = image_in(Workspace(tmp_path), *points)
    assert image.functions[1] == {"setkey": "aes128_setkey", "encrypt": "aes128_encrypt"}
    assert image.symbol(0, "aes128_encrypt") == "aes128_encrypt_v2"


@pytest.mark.parametrize("changes", [{}, {"lang": "c"}, {"core.c": True}], ids=str)
def test_the_sections_add_up_to_the_sizes(tmp_path, changes):
    image = image_in(Workspace(tmp_path), Point("aes128-ctr", changes, Job(("encrypt",), 16)))
    sections = section_sizes(image)
    assert 0 <= image.sizes.code - sum(section.code for section in sections) <= 2 * len(sections)
    assert 0 <= image.sizes.static - sum(section.static for section in sections) < 4
