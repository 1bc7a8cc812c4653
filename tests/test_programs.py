"""Whole firmware: what counts, what is right, what is secret, and what is built again."""

import hashlib
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from dse.build.api_sizes import open_catalog
from dse.build.subject import subject_of
from dse.catalog import pinning
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.errors import InputError
from dse.examples import write_program
from dse.measure.evaluate import evaluate
from dse.measure.profile import profile
from dse.measure.request import Options, Request
from dse.picking.workload import read_workload
from dse.store.database import Store
from dse.tools import gnu
from dse.workers.workspace import Workspace
from tests.support import copy_of_cache, replace_in, run, wait_until
from tests.test_cluster import cluster
from tests.test_offered import needs_clang

# On pipe5, `nops` takes the bubble behind a `jal`, its ten instructions and its return.
NOPS = ".globl nops\n.type nops, @function\nnops:\n.rept 10\nnop\n.endr\nret\n.size nops, . - nops\n"
ONE_CALL = {"cycles": 12, "instructions": 11}


def write(folder, manifest="", **files):
    """Each keyword is a file, with `__` for a slash and `_` before the suffix."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        path = folder / ".".join(name.replace("__", "/").rsplit("_", 1))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    has_sources = "sources" in manifest or "compile_commands" in manifest
    (folder / "program.toml").write_text(manifest if has_sources else f'sources = ["*.[cSs]"]\n{manifest}')
    return folder


def request_for(folder, options=None, **knobs):
    catalog = open_catalog([folder])
    kernel = catalog.kernel(folder.name)
    point = Point(kernel.name, knobs, JobChoice().for_kernel(kernel))
    return Request(point, kernel, catalog.platform, options or Options())


def measure(folder, **knobs):
    return evaluate(request_for(folder, **knobs))


def ok(folder, **knobs):
    record = measure(folder, **knobs)
    assert record.ok, record.reason
    return record


@pytest.fixture
def app(tmp_path):
    return tmp_path / "app"


@pytest.fixture
def boot(tmp_path):
    write_program(tmp_path / "boot")
    return tmp_path / "boot"


def test_the_example_runs_and_names_its_leaks(dse):
    dse("new", "program", "boot")
    record = dse("eval", "./boot", "--set", "lto=true").json
    assert (record["printed"], record["known_answers"]) == ("booting\n", "base point")
    places = {(leak["function"], leak["file"].rpartition("boot/")[2]) for leak in record["leaks"]}
    assert places == {(name, "lib/src/aes.c") for name in ("mini_aes_set_key", "mini_aes_encrypt")}


def test_only_calls_of_timed_functions_count(app):
    main = "void nops(void); int main(void) { for (volatile int i = 0; i < 3; i++) nops(); return 0; }"
    record = ok(write(app, 'timed = ["nops"]', main_c=main, nops_s=NOPS))
    assert {name: getattr(record, name) / 3 for name in ONE_CALL} == ONE_CALL
    shares = profile(request_for(app)).by_function
    assert [(share.name, share.cycles) for share in shares] == [("nops", record.cycles)]


@pytest.mark.parametrize("knobs", [{}, {"lto": True, "opt": "O3"}])
def test_a_timed_function_is_not_optimized_away_and_nested_calls_count_once(app, knobs):
    main = """
        static int inner(int n) { return n < 2 ? n : inner(n - 1) + inner(n - 2); }
        static inline int outer(int n) { return inner(n) + 1; }
        int main(void) { return outer(8) != 22; }
    """
    inner, both = (
        ok(write(app, f"timed = {t}", main_c=main), **knobs) for t in (["inner"], ["inner", "outer"])
    )
    assert inner.cycles > 100 and 0 < both.cycles - inner.cycles < 20


def test_the_c_start_up_is_whole(dse, app):
    main = r"""
        #include <errno.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <time.h>
        static char order[3], *next = order;
        static _Thread_local long long zero;
        __attribute__((constructor(200))) static void second(void) { *next++ = 'b'; }
        __attribute__((constructor(101))) static void first(void) { *next++ = 'a'; puts("first"); }
        __attribute__((destructor)) static void last(void) { puts("destructor"); }
        static void goodbye(void) { fputs("atexit\n", stderr); }
        int main(int argc, char **argv) {
            atexit(goodbye);
            strtol("99999999999999999999999", NULL, 10);
            time_t before = time(NULL);
            printf("%s %d %d %d %d\n", order, errno == ERANGE, (int)zero++, !argv[argc], time(NULL) > before);
            exit(0);
        }
    """
    printed = dse("eval", write(app, main_c=main)).json["printed"]
    assert printed == "first\nab 1 0 1 1\natexit\ndestructor\n"


def test_what_a_constructor_prints_is_compared_too(app):
    main = """
        #include <stdio.h>
        #ifndef __OPTIMIZE_SIZE__
        #define __OPTIMIZE_SIZE__ 0
        #endif
        __attribute__((constructor)) static void greet(void) { putchar('0' + __OPTIMIZE_SIZE__); }
        int main(void) { return 0; }
    """
    assert "prints '1', where the base point prints '0'" in measure(write(app, main_c=main), opt="Os").reason


@pytest.mark.parametrize("xlen", [32, pytest.param(64, marks=pytest.mark.long)])
def test_string_functions_that_move_words_are_right_at_every_alignment_and_faster(app, xlen):
    main = """
        #include <string.h>
        _Alignas(8) unsigned char from[32], to[32];
        static int holds(int start, int size, int first, int step) {
            for (int n = 0; n < 32; n++) {
                if (to[n] != (n < start || n >= start + size ? 0 : first + (n - start) * step)) return 0;
                *(volatile unsigned char *)&to[n] = 0;
            }
            return 1;
        }
        int main(void) {
            for (int n = 0; n < 32; n++) from[n] = n + 1;
            for (int at = 0; at < 9; at++) for (int size = 0; size < 20; size++) {
                if (memset(to + at, 0x1a5, size) != to + at || !holds(at, size, 0xa5, 0)) return 1;
                if (memcpy(to + at, from + 8, size) != to + at || !holds(at, size, 9, 1)) return 2;
                if (memcpy(to, from + at, size) != to || !holds(0, size, at + 1, 1)) return 3;
            }
            return 0;
        }
    """
    write(app, 'cflags = ["-fno-builtin"]', main_c=main)
    words, single_bytes = (ok(app, strings=kind, **{"core.xlen": xlen}) for kind in ("words", "bytes"))
    assert words.cycles < single_bytes.cycles


def test_ram_counts_statics_heap_and_stack_also_outside_the_timed_calls(app):
    main = """
        #include <stdlib.h>
        volatile char statics[3000];
        void *volatile block;
        __attribute__((constructor)) static void allocate(void) { block = malloc(5000); }
        void nops(void);
        int main(void) { volatile char local[7000]; local[0] = statics[0]; nops(); return local[0]; }
    """
    record = ok(write(app, 'timed = ["nops"]', main_c=main, nops_s=NOPS))
    parts = (record.data_bytes, record.heap_bytes, record.stack_bytes)
    assert [size // 100 for size in parts] == [30, 50, 70] and record.ram_bytes == sum(parts)


@pytest.mark.parametrize(
    ("manifest", "body", "status", "reason"),
    [
        ("", 'puts("bad tag"); return 3;', "wrong", "main returned 3, not 0, after printing 'bad tag'"),
        ("", 'printf("a\\n%d\\n", SMALL); return 0;', "wrong", r"line 2 it prints '1\n', where the base"),
        ("", 'if (SMALL) puts("more"); return 0;', "wrong", "where the base point prints nothing"),
        ("", "exit(SMALL);", "wrong", "main returned 1"),
        ("", "assert(!SMALL); return 0;", "failed", "main.c:11: an assertion fails"),
        ('timed = "spare"', "return 0;", "failed", "main never calls spare"),
        ('secret = "key"', "return 0;", "failed", "never reads the secret key"),
        (
            'secret = "key"',
            "char *p = key; p[1] = 7; return p[1] - 7;",
            "failed",
            "has computed with that key",
        ),
        ('secret = "rom"', "return rom[key[0]++];", "failed", "rom is const by way of a macro or a type"),
    ],
)
def test_a_point_is_right_only_if_it_returns_0_and_prints_as_the_base_point(
    app, manifest, body, status, reason
):
    main = f"""#include <assert.h>
        #include <stdio.h>
        #include <stdlib.h>
        #ifdef __OPTIMIZE_SIZE__
        #define SMALL 1
        #else
        #define SMALL 0
        #endif
        char key[4]; typedef const char fixed; fixed rom[2] = {{0, 1}};
        void spare(void) {{}}
        int main(void) {{ {body} }}
    """
    record = measure(write(app, manifest, main_c=main), opt="Os")
    assert record.status == status and reason in record.reason, record.reason


LOOKUP = """
    #include <stdio.h>
    #include <crypto_declassify.h>
    KEY
    volatile char table[256];
    static int look_up(unsigned char index) { return table[index]; }
    int work(void) { WORK }
    int main(void) { FILL printf("%d", work()); return 0; }
"""
VARIABLE, CONSTANT = "unsigned char key[2];", "static const unsigned char key[2] = {1, 2};"
DECLASSIFIED = "unsigned char k = key[1]; crypto_declassify(&k, 1); return look_up(k);"


@pytest.mark.parametrize(
    ("key", "fill", "work", "public", "leaks", "accepted"),
    [
        (CONSTANT, "", "return look_up(key[1]);", [], ["look_up"], []),
        (VARIABLE, "key[1] = 7;", "return look_up(key[1]);", [], ["look_up"], []),
        (
            f"{VARIABLE} char copy;",
            "key[1] = 7; copy = key[1];",
            "return look_up(copy);",
            [],
            ["look_up"],
            [],
        ),
        (VARIABLE, "", '__builtin_memcpy(key, "ab", 2); return look_up(key[1]);', [], ["look_up"], []),
        (VARIABLE, "", "return look_up(key[1]);", ["look_up"], [], ["look_up"]),
        (VARIABLE, "", DECLASSIFIED, [], [], []),
        (VARIABLE, "look_up(key[0]);", "return key[1] + 1;", [], [], []),
    ],
)
def test_secrets_are_followed_everywhere_and_judged_in_the_timed_calls(
    app, key, fill, work, public, leaks, accepted
):
    main = LOOKUP.replace("KEY", key).replace("FILL", fill).replace("WORK", work)
    record = ok(write(app, f'timed = ["work"]\nsecret = ["key"]\npublic = {public}', main_c=main))
    assert [leak["function"] for leak in record.leaks] == leaks and record.constant_time is not bool(leaks)
    assert [leak["function"] for leak in record.accepted_leaks] == accepted


@pytest.mark.parametrize(
    ("text", "pinned"),
    [
        ("static const uint8_t\n  key[16] = {1};", "@static uint8_t\n  key[16] = {1};"),
        ("extern const char key[];", "extern char key[];"),
        ("#define A const\nconst T a, key ALIGN(4);", "#define A const\n@T a, key ALIGN(4);"),
        ("void f(void) { static const int key = 1; }", "void f(void) { @static int key = 1; }"),
        ("char a[2][2] = {{1}, {2}}, *b = 0, key[9];", "@char a[2][2] = {{1}, {2}}, *b = 0, key[9];"),
        ("static int a = key, *b[] = {0, key, 0}, c = f(1, key, 2), *key;", None),
        ("void f(int a,\nconst char key[16],\nint b);", None),
        ("void f(void) { const int key = 1; }", None),
        ("struct s { const int key; };", None),
        ("const char *key; const int monkey, keys; // int key;", None),
    ],
)
def test_only_a_secrets_own_declarations_are_changed(text, pinned):
    assert pinning.pin_variable(text, "key").replace(pinning.KEPT_VARIABLE, "@") == (pinned or text)


@pytest.mark.parametrize(
    "pinned",
    [
        "void f(void) { «key = 1;» if (g(2)) «key.a[i] = h(3);» else «*key = 4;» }",
        "void f(void) { for (i = 0; i < n(); i++) «key[i] = i;» «memcpy(&key[1], a, 2);» use(key); }",
        "int main(void) { «(void)fill((char *)key);» int a = (int)f(key); if (key[0]) g(); return f(key); }",
        "void f(void) { static int key; «key = 1;» a = ({ b; key = 2; }); key == 3; for (; key = g();) {} }",
        "void f(char *key) { key[0] = 1; } void g(void) { char key[2]; key[0] = 1; } enum { A } key = A;",
        "void f(void) { s.key = 1; keys = 2; /* key = 3; */ }",
    ],
)
def test_a_secret_is_read_again_after_each_statement_that_fills_it(pinned):
    text = pinning.pin_writes(pinned.replace("«", "").replace("»", ""), "key")
    assert text == pinned.replace("«", "{").replace("»", pinning.FORGETTING + "}")


@pytest.mark.parametrize("cc", ["gcc", pytest.param("clang", marks=needs_clang)])
def test_equal_calls_of_a_timed_function_without_side_effects_all_count(app, cc):
    main = """
        int input = 3;
        int work(void) { return input + 1; }
        int main(void) { int n = 0; for (int i = 0; i < CALLS; i++) n += work(); return n != 4 * CALLS; }
    """
    once, thrice = (
        ok(write(app, f'timed = ["work"]\ndefines = ["CALLS={calls}"]', main_c=main), cc=cc)
        for calls in (1, 3)
    )
    assert thrice.instructions == 3 * once.instructions


def test_a_linked_kernel_accepts_no_leak_on_a_programs_behalf(app):
    def accepting(manifest):
        kernel = request_for(write(app, f"{manifest}\n[uses.ed25519]", main_c="int main(void) {}")).kernel
        return subject_of(kernel).public_functions

    assert subject_of(open_catalog().kernel("ed25519")).public_functions == {"ed25519_verify"}
    assert (accepting(""), accepting('public = ["ed25519_verify"]')) == (set(), {"ed25519_verify"})


def test_an_edit_compiles_and_outdates_only_what_it_reaches(app, tmp_path, monkeypatch):
    salt = f"/* {tmp_path} */\n"  # so that no earlier run has filled the cache
    part = '#include "all.h"\n#ifdef NEVER\n#include "unused.h"\n#endif\nint f{0}(void) {{ return {0}; }}'
    parts = {f"part{number}_c": part.format(number) for number in range(6)}
    main = "#include <stddef.h>\n#include <own.h>\nint f1(void); int main(void) { return f1() - ONE; }"
    headers = {"inc__all_h": salt, "inc__unused_h": "", "inc__own_h": "#define ONE 1\n"}
    write(app, 'include_dirs = ["inc"]', main_c=main, **parts, **headers)
    compiled, run_on_copies = [], gnu._run_on_copies

    def noting(command, list_flags, folder, name):
        compiled.extend([name] if name.endswith(".c") else [])
        run_on_copies(command, list_flags, folder, name)

    def after(file, text):
        """Whether the record has gone stale, and which files are compiled to measure it again."""
        with (app / file).open("a") as opened:
            opened.write(text)
        compiled.clear()
        with Workspace(tmp_path / "results", Options()) as workspace:
            workspace.catalog.include(app)
            is_stale = not workspace.records()
            assert workspace.keep(measure(app)).ok
        return is_stale, sorted(compiled)

    monkeypatch.setattr(gnu, "_run_on_copies", noting)
    assert {f"app/part{number}.c" for number in range(6)} <= set(after("main.c", salt)[1])
    assert after("part3.c", "\n") == (True, ["app/part3.c"])
    assert after("inc/own.h", "\n") == (True, ["app/main.c"])
    assert after("inc/unused.h", "\n") == (False, [])
    assert after("program.toml", '\ndescription = "new"\n') == (False, [])
    assert after("inc/stddef.h", "/* It hides the C library's. */") == (True, ["app/main.c"])
    assert after("program.toml", 'timed = ["main", "f1"]\n') == (True, ["app/part1.c"])


@pytest.mark.long
def test_a_failed_record_stays_current_in_another_process_until_a_header_appears(dse, app):
    write(app, main_c='#include "late.h"\nint main(void) { return 0; }')
    assert f"{app}/main.c:1" in dse("eval", app, status=1, env={"PYTHONHASHSEED": 0}).json["reason"]
    fingerprint = (
        "from dse.build.api_sizes import open_catalog; print(open_catalog().kernel('./app').fingerprint)"
    )
    environments = ({**os.environ, "PYTHONHASHSEED": str(seed)} for seed in range(4))
    assert len({run(app.parent, sys.executable, "-c", fingerprint, env=env) for env in environments}) == 1
    assert [record["stale"] for record in dse("pareto", "--all").json] == [False]
    (app / "late.h").touch()
    assert dse("pareto", "--all").json == []


def test_a_compilation_database_gives_each_file_its_own_options(app, tmp_path):
    library = {
        "src__a_c": '#include CONFIG\n#include "b.h"\nint a(void) { return VALUE + FORCED + (char)-1; }',
        "src__tool_c": "#error another program",
        "my headers__b_h": "#define STRING(x) #x\n#define NAME(x) STRING(x.h)\n#include NAME(deep)\n",
        "my headers__deep_h": "#define VALUE (BASE + 1)\n",
        "config_h": "#define BASE 40\n",
        "forced_h": "#define FORCED 2\n",
    }
    lib = write(tmp_path / "lib", **library)
    flags = f"-mcpu=cortex-m4 -O3 -Werror -fsigned-char -I /usr/include '-DCONFIG=\"{lib}/config.h\"' @more"
    (lib / "more").write_text('-isystem "my headers" -include forced.h')
    database = [
        {"directory": str(lib), "file": "src/a.c", "command": f"arm-none-eabi-gcc {flags} -o a.o -c src/a.c"},
        {"directory": str(lib), "file": "src/tool.c", "arguments": ["cc", "-c", "src/tool.c"]},
    ]
    manifest = 'compile_commands = "db.json"\nsources = "main.c"\nexclude = "../lib/src/t*"'
    main = "int a(void); int main(void) { return a() != 42 || (char)-1 < 0; }"
    ok(write(app, manifest, main_c=main, db_json=json.dumps(database)))


def test_assembly_includes_text_and_data(app):
    table = (
        '#include "name.h"\n.include "word.inc"\n.section .rodata\n.globl NAME\nNAME: .incbin "x.bin"\nONE\n'
    )
    main = "extern const char table[]; int main(void) { return table[1] != 'b' || table[3] != 1; }"
    included = {"name_h": "#define NAME table\n", "word_inc": ".macro ONE\n.byte 1\n.endm\n", "x_bin": "abc"}
    ok(write(app, main_c=main, table_S=table, **included))


def test_glue_calls_a_built_in_kernel_whose_knobs_become_the_programs(app):
    main = """
        void aes128_setkey(void *context, const void *key), aes128_encrypt(void *, void *out, const void *in);
        static _Alignas(16) unsigned char context[512], key[16], zeros[16], out[16];
        int main(void) {
            aes128_setkey(context, key);
            aes128_encrypt(context, out, zeros);
            return out[0] != 0x66 || out[15] != 0x2e;
        }
    """
    write(app, 'timed = ["aes128_encrypt"]\nsecret = ["key"]\n[uses.aes128]', main_c=main)
    record, catalog = ok(app, aes128_ise="zkn"), open_catalog()
    kernel = catalog.kernel("aes128")
    point = Point("aes128", {"ise": "zkn"}, JobChoice(["encrypt"]).for_kernel(kernel))
    alone = evaluate(Request(point, kernel, catalog.platform))  # called by `jalr`, which has one more bubble
    assert (record.cycles + 1, record.instructions) == (
        alone.cycles,
        alone.instructions,
    ) and record.constant_time


@pytest.mark.parametrize("storage", ["static", "auto"])
def test_a_context_that_is_too_small_for_a_linked_kernel_is_named(app, storage):
    main = f"""
        void aes128_setkey(void *context, const void *key);
        static _Alignas(16) unsigned char key[16];
        int main(void) {{
            {storage} _Alignas(16) unsigned char context[SIZE];
            aes128_setkey(context, key);
            return 0;
        }}
    """
    ok(write(app, 'defines = ["SIZE=176"]\n[uses.aes128]', main_c=main))  # eleven round keys
    reason = measure(write(app, 'defines = ["SIZE=128"]\n[uses.aes128]', main_c=main)).reason
    assert "aes128_setkey uses 176 bytes of context, but is given at most 1" in reason


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('sources = ["src/*.c"]', r"program.toml:1: no file matches 'src/\*.c'"),
        ("sources = []", "nothing to compile"),
        ('sources = ["*"]', "is not a .c, .S or .s file"),
        ('source = ["main.c"] # for sources', "program.toml:1: .*source.*sources"),
        ('include_dirs = ["inc"]', "program.toml:2: there is no folder"),
        ('defines = ["A B"]', "'A B' is no definition"),
        ('cflags = ["-O3"]', "the knobs decide -O3"),
        ('cflags = ["-Wl,-T,my.ld"]', "not a flag that says how to compile C"),
        ('timed = ["verify"]', "program.toml:2: no source defines a function verify"),
        ('timed = "one, two"', "not a name in C"),
        ('secret = ["pointer"]', "not a pointer to it"),
        ('public = ["maine"]', "program.toml:2: no source names a function maine; did you mean main"),
        ('compile_commands = "main.c"', "not a list of compile commands"),
        ('compile_commands = "none.json"', "none.json: cannot read it"),
        ('[uses.aes128]\nprefix = ""', "a knob .* of its own"),
        ("[uses.app]", "uses itself"),
    ],
)
def test_a_mistake_in_the_manifest_is_named(app, manifest, message):
    write(app, manifest, main_c="char *pointer; int main(void) { return 0; }")
    with pytest.raises(InputError, match=message):
        request_for(app)


def test_a_kernel_takes_a_library_beside_it_with_include_folders_and_macros(dse, boot, tmp_path):
    folder = tmp_path / "wrapped"
    folder.mkdir()
    (folder / "kernel.toml").write_text("""
        kind = "hash"
        include_dirs = ["../boot/lib/include", "../boot/app"]
        defines = ['MINI_CONFIG_FILE="boot_config.h"']
        constants = { digest_bytes = 32 }
        sources = { "glue.c" = true, "../boot/lib/src/sha256.c" = true }
    """)
    (folder / "glue.c").write_text(
        "#include <mini/sha256.h>\nvoid wrapped_hash(void *o, void *i, size_t n) { mini_sha256(o, i, n); }"
    )
    vectors = [{"op": "hash", "input": "616263", "output": hashlib.sha256(b"abc").hexdigest()}]
    (folder / "vectors.json").write_text(json.dumps({"vectors": vectors}))
    assert dse("eval", folder).json["known_answers"] == "vectors"
    replace_in(boot / "app/boot_config.h", "#define MINI_WITH_AES\n", "")
    assert dse("pareto").json == []


def test_a_submission_gets_its_constructors_and_errno(dse, tmp_path):
    (tmp_path / "api.h").write_text("#define CRYPTO_BYTES 1\n")
    (tmp_path / "hash.c").write_text("""
        #include <errno.h>
        static volatile unsigned char odd;
        __attribute__((constructor)) static void prepare(void) { odd = 9; }
        int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {
            errno = 0;
            out[0] = odd + errno;
            return 0;
        }
    """)
    assert dse("eval", tmp_path).json["status"] == "ok"


WORKLOAD = """
    include = ["app", "old"]
    other_cycles = 100
    [[job]]
    algorithm = "app"
    weight = 2
    knobs = { opt = "O2", lto = false, unroll = false, ise = "base" }
    baseline = "old"
    baseline_knobs = { opt = "O0" }
    [[job]]
    algorithm = "old"
    knobs = { opt = "O2", lto = false, unroll = false, ise = "base" }
"""


@pytest.fixture
def two_programs(tmp_path):
    """They share every name, and differ in what they print and in how often they call `nops`."""
    main = """
        #include <stdio.h>
        void nops(void);
        volatile char key[1];
        int main(void) { for (int i = key[0]; i < CALLS; i++) nops(); printf("%d", CALLS); return 0; }
    """
    for name, calls in (("app", 1), ("old", 5)):
        manifest = f'timed = ["nops"]\nsecret = ["key"]\ndefines = ["CALLS={calls}"]'
        write(tmp_path / name, manifest, main_c=main, nops_s=f"{NOPS}.data\n.word {calls}\n")
    (tmp_path / "both.toml").write_text(WORKLOAD)


def test_a_pick_runs_each_program_once_and_compares_with_what_is_shipped(dse, two_programs):
    pick, one = dse("pick", "both.toml", "--workers", 1).json, ONE_CALL["cycles"]
    assert [(job["cycles"], job["shipped_speedup"]) for job in pick["jobs"]] == [(one, 5), (5 * one, None)]
    assert pick["shipped_cycles"] == (2 * 5 + 5) * one and pick["constant_time"]
    assert pick["shipped_speedup"] == round((15 * one + 100) / (7 * one + 100), 3)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ('algorithm = "app"\n[[job]]\nalgorithm = "app"', "give it one job"),
        ('algorithm = "app"\nbaseline = "olt"', "old"),
        ('algorithm = "app"\nbaseline_knobs = { opt = "Os" }', "the job has no baseline"),
        ('algorithm = "aes128"\nbaseline = "sha256"', "operation"),
    ],
)
def test_a_mistake_in_a_workload_is_named(two_programs, tmp_path, job, message):
    (tmp_path / "bad.toml").write_text(f'include = ["app", "old"]\n[[job]]\n{job}')
    with pytest.raises(InputError, match=message):
        read_workload(tmp_path / "bad.toml", open_catalog())


@pytest.mark.long
def test_an_export_runs_its_programs_and_fails_when_one_prints_otherwise(dse, two_programs, tmp_path):
    dse("export", dse("pick", "both.toml").json["id"], "--out", "out")
    assert run(tmp_path / "out", "make", "test").count("PASS") == 2
    replace_in(tmp_path / "out/sw/old/old/main.c", '"%d", CALLS', '"%d", CALLS + 1')
    assert "FAIL old" in run(tmp_path / "out", "make", "test", fails=True)


@pytest.mark.long
def test_toggles_are_those_of_the_timed_calls(app):
    main = "void nops(void); int main(void) { for (volatile int i = 0; i < IDLE; i++) {} nops(); return 0; }"
    toggles = []
    for idle in (1, 50):
        write(app, f'timed = ["nops"]\ndefines = ["IDLE={idle}"]', main_c=main, nops_s=NOPS)
        toggles.append(evaluate(request_for(app, Options(requested=frozenset({"toggles"})))).toggles)
    assert toggles[0] > 0 and toggles[1] == pytest.approx(toggles[0], rel=0.3)


@pytest.mark.long
def test_propose_finds_an_instruction_for_a_program(dse, boot):
    dse("propose", "--algs", boot, "--top", 1)
    cycles = {
        bool(row["units"]): row["cycles"] for row in dse("pareto", "--objectives", "cycles,area_ge").json
    }
    assert cycles[True] < cycles[False]


@pytest.mark.long
def test_a_programs_files_travel_to_the_workers(dse, boot, tmp_path):
    explore = ("explore", "--algs", boot, "--set", "ise=base", "--set", "lto=false", "--budget", "all")
    cache = copy_of_cache(tmp_path / "cache")
    with cluster({"DSE_CACHE_DIR": cache}) as (_, head), ThreadPoolExecutor() as threads:
        running = threads.submit(
            dse, *explore, "--no-propose", "--ray-address", head["address"], env=head["env"]
        )
        wait_until(lambda: running.done() or any(cache.glob("includes/*")))
        shutil.move(boot, tmp_path / "out of the workers' reach")
        running.result()
    records = Store(tmp_path / "results").records()
    assert len(records) == 10 and all(record.ok for record in records)
