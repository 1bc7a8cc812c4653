"""Input as people write it, and the messages for input that is wrong."""

import codecs
import csv
import io
import json

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.vectors import read_vectors
from dse.design import variants
from dse.design.job import JobChoice
from dse.design.space import read_space
from dse.errors import InputError
from dse.report import tables
from tests.support import TOY_VECTORS, write_toy_kernel

SPACE = """
algorithms = ["aes128"]
[knobs]
lang = "asm"
"core.c" = true
[algorithm.aes128]
ad_bytes = 0
bytes = 32
"""


def points_in(path):
    catalog = open_catalog()
    space = read_space(path, catalog)
    return [
        p.id for kernel in catalog.kernels(space.algorithms) for p in space.points(kernel, catalog.platform)
    ]


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("AES-128", "aes128"),
        ("SHA3_256", "sha3-256"),
        ("3DES", "tdea"),
        ("CAST-128", "cast128"),
        ("sha 256", "sha256"),
    ],
)
def test_algorithms_as_papers_spell_them(spelling, name):
    assert open_catalog().kernel(spelling).name == name


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SPACE.replace("\n", "\r\n").encode(),
        SPACE.encode("utf-16"),
        SPACE.replace(" = ", "\u00a0=\u00a0").encode(),
        SPACE.upper().replace("TRUE", "true").encode(),
        SPACE.replace('"core.c"', "core.c")
        .replace("ad_bytes", "ad-bytes")
        .replace('"asm"', '[" ASM"]')
        .encode(),
        SPACE.replace("aes128", "AES-128").replace('["AES-128"]', '"AES-128"').encode(),
    ],
)
def test_a_space_as_people_save_it(tmp_path, saved):
    (tmp_path / "clean.toml").write_text(SPACE)
    (tmp_path / "saved.toml").write_bytes(saved)
    assert points_in(tmp_path / "saved.toml") == points_in(tmp_path / "clean.toml") != []


def test_vectors_as_people_save_them(tmp_path):
    vector = {"OP": "Encrypt", "Key": "01 00 00 00", "INPUT": "0xFF000000", "output": "00:01:00:00"}
    (tmp_path / "v.json").write_bytes(codecs.BOM_UTF8 + json.dumps({"Vectors": [vector]}, indent=1).encode())
    (read,) = read_vectors(tmp_path / "v.json")
    assert {"op": read.op, **{name: data.hex() for name, data in read.fields.items()}} == TOY_VECTORS[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n# a comment\nalgoritms = ["aes128"]', r"space.toml:3: unknown key 'algoritms'; did you mean"),
        ('[knobs]\nlang = "rust"', r"space.toml:2: unknown value of lang 'rust'; choose from: asm, c"),
        ("[algorithm.sha256.knobs]\nunrol = 2", r"space.toml:2: unknown knob 'unrol'; did you mean 'unroll'"),
        ('bytes = "many"', r"space.toml:1: bytes = 'many' must be a whole number"),
        ("[knobs", r"space.toml: not valid TOML"),
        ("algorithms = []", r"space.toml:1: algorithms is empty"),
        ('[knobs]\nlang = "c"\nLang = "asm"', r"space.toml:\d: lang is given twice"),
        ("[algorithm.tdea]\n[algorithm.3DES]", r"space.toml:2: tdea has two sections"),
        ('include = ["nowhere"]', r"space.toml:1: there is no folder"),
    ],
)
def test_a_mistake_in_a_space_is_named_with_its_line(tmp_path, text, message):
    (tmp_path / "space.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        points_in(tmp_path / "space.toml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval aes182", "unknown algorithm 'aes182'; did you mean 'aes1"),
        ("eval sha256 --set unrol=2", "unknown knob 'unrol'; did you mean 'unroll'?"),
        ("eval sha256 --set ise=bitmanp", "did you mean 'bitmanip'?"),
        ("eval sha256 --set lang=asm --set opt=Os", "opt applies only when lang == 'c'"),
        ("eval sha256 --set unroll=1,2", "choose one, or use `dse explore`"),
        ("eval sha256 --set unroll=1-6", "unknown value of unroll '1-6'"),
        ("eval sha256 --set units=hsah", "did you mean 'hash'?"),
        ("eval aes128 --ops encrpyt", "did you mean 'encrypt'?"),
        ("eval aes128 --bytes 17", "takes whole blocks of 16 bytes, not 17; try 32"),
        ("eval sha256 --ops hash --bytes 99999999", "choose 0 to 1048576"),
        ("eval aes128 --ad-bytes 4", "takes no associated data"),
        ("eval sha256 --set core.m=fast --set core.M=small", "core.m has several values"),
        ("eval --point 01", "give at least 4 digits"),
        ("synth pipe5:zkne", "run `dse synth pipe5 --set units=zkne`"),
        ("eval --point 0123456789", "unknown point"),
        ("explore --algs sha256 --budget lots", "give a number of points above 0, or all"),
        ("explore --algs sha256 --objectives cycels", "did you mean 'cycles'?"),
        ("pareto --limit cycles=few", "write FIELD=MAX with a plain number"),
        ("synth clmull", "did you mean 'clmul'?"),
        ("exlpore", "did you mean 'explore'?"),
    ],
)
def test_a_mistake_in_a_flag_exits_2_with_a_remedy(dse, arguments, message):
    assert message in dse(*arguments.split(), status=2).stderr


def test_unrolling_is_limited(tmp_path):
    toy = write_toy_kernel(tmp_path / "toy")
    with (toy / "kernel.toml").open("a") as file:
        file.write("[knobs.unroll]\nvalues = [1, 100000]\n")
    with pytest.raises(InputError, match="unroll is limited to 1024"):
        open_catalog().kernel(str(toy))


def test_a_new_knob_changes_no_id(tmp_path):
    def default_id():
        catalog = open_catalog()
        kernel = catalog.kernel(str(toy))
        return variants.one_point(
            kernel, catalog.platform, {"padding": [1]}, JobChoice().for_kernel(kernel)
        ).id

    toy = write_toy_kernel(tmp_path / "toy")
    before = default_id()
    with (toy / "kernel.toml").open("a") as file:
        file.write("[knobs.novel]\nvalues = [1, 2]\n")
    assert default_id() == before


def test_text_stays_text_in_every_format():
    table = tables.Table(
        [{"note": "=1+1", "figure": -5}, {"note": "a|b & <i>50%</i>\x1b[2J", "figure": 1234}]
    )
    assert list(csv.reader(io.StringIO(tables.as_csv(table))))[1] == ["'=1+1", "-5"]
    assert r"a\|b \& \<i\>50%\</i\>" in tables.as_markdown(table)
    assert r"a\textbar{}b \& \textless{}i\textgreater{}50\%" in tables.as_latex(table)
    assert "\x1b" not in tables.as_text(table)
