import random

import pytest

from dse.rewrite.apply import Rewriter
from dse.rewrite.code import replace
from dse.rewrite.offers import Ratified
from tests.propose_machine import SAVED, TEMPORARIES, analyse, execute, rewrite
from tests.random_c import compiled, outputs, random_c

ROTATIONS = Ratified.of(["rori"], 32)
# All that can be allocated but t0 and t1, which a rotation needs until it is rewritten.
BUSY = [name for name in (*TEMPORARIES, *SAVED) if name not in ("t0", "t1")]


def rotation(name):
    return f"srli t0, {name}, 5; slli t1, {name}, 27; or {name}, t0, t1"


def crowded(body):
    """The body, and then a block that reads every busy register."""
    keep = "; ".join(f"sw {name}, {64 + 4 * n}(sp)" for n, name in enumerate(BUSY))
    return f".text; .globl main; main:; {body}; .L:; {keep}; ret; ".replace("; ", "\n")


def rewritten(old, **options):
    (new,) = rewrite(analyse(old), [ROTATIONS], **options).texts.values()
    assert execute(new, 0)[0] == execute(old, 0)[0]
    return new


def accesses(text):
    body = text.partition(".L:")[0]
    return [word for word in body.split() if word in ("lw", "lbu", "sw", "sb")]


MIXING = "srli t0, a0, 5; slli t1, a0, 27; or t0, t0, t1; add a0, a0, t0"
READING = "lw t0, 0(a6); xor a5, a5, t0"


def spilling(between="", load="lw"):
    spill = "add t0, a1, a2; sw t0, 0(sp)"
    return crowded(f"{spill}; {MIXING}; {between}; {load} t0, 0(sp); xor a3, a3, t0; sw a4, 0(sp)")


def test_a_freed_register_takes_the_place_of_a_spill():
    assert accesses(rewritten(spilling())) == ["sw"]
    assert accesses(rewritten(spilling("sw a5, 4(sp)"))) == ["sw", "sw"]


def test_a_spill_that_needed_no_freed_register_stays():
    old = crowded(f"{MIXING}; add t0, a1, a2; sw t0, 0(sp); lw t1, 0(sp); xor a3, a3, t1; sw a4, 0(sp)")
    new = rewritten(old)
    assert "rori" in new and accesses(new) == accesses(old)


@pytest.mark.parametrize(
    "old",
    [
        spilling("sb a5, 1(sp)"),
        spilling("sw a5, 0(a6)"),
        spilling(READING),
        spilling(load="lbu"),
    ],
    ids=["part", "pointer", "device", "narrow"],
)
def test_a_load_stays_if_it_may_give_another_value(old):
    new = rewritten(old)
    assert "rori" in new and accesses(new) == accesses(old)


def test_a_store_stays_if_a_pointer_may_read_it():
    assert accesses(rewritten(spilling(READING), may_read_devices=False)) == ["sw", "lw", "sw"]


def random_spills(rng):
    """s0 points into the stack too."""
    lines = ["addi s0, sp, 4"]
    for _ in range(60):
        a, b = rng.choices([name for name in BUSY if name != "s0"], k=2)
        base = rng.choice(["sp"] * 9 + ["s0"])
        word, byte = f"{4 * rng.randrange(3)}({base})", f"{rng.randrange(12)}({base})"
        texts = [
            *[MIXING.replace("a0", a), rotation(a), f"lw t0, {word}; add {a}, {a}, t0"] * 3,
            *[f"xor t0, {a}, {b}; sw t0, {word}", f"sw {a}, {word}", f"lw {a}, {word}"],
            *[f"{rng.choice(['lb', 'lbu'])} t1, {byte}; add {a}, {a}, t1", f"sb {a}, {byte}"],
        ]
        lines.append(rng.choice(texts))
    return crowded("; ".join(lines))


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 300), marks=pytest.mark.long)])
def test_random_spills_go_and_the_results_stay(seeds, monkeypatch):
    def count():
        texts = (rewritten(random_spills(random.Random(n)), may_read_devices=n % 2) for n in seeds)
        return [access[0] for text in texts for access in accesses(text)]

    fewer = count()
    monkeypatch.setattr(replace, "without_spills", lambda *_: None)
    every = count()
    assert fewer.count("l") < every.count("l") and fewer.count("s") < every.count("s")


@pytest.mark.long
def test_random_c_computes_the_same_with_fewer_spills(tmp_path, monkeypatch):
    """The compiler gets few registers, so that it spills."""
    offers = (Ratified.of(["rori", "sha256sig0", "sha256sig1", "sha256sum0", "sha256sum1"], 32),)
    fixed = [f"-ffixed-{name}" for name in (*SAVED[1:], *TEMPORARIES[2:7])]
    without_spills, found = replace.without_spills, []

    def noting(*given):
        found.append(without_spills(*given))
        return found[-1]

    monkeypatch.setattr(replace, "without_spills", noting)
    for seed in range(12):
        old = compiled(random_c(seed), ("-O0", "-O2", "-Os")[seed % 3], "-ffunction-sections", *fixed)
        rewriter = Rewriter(offers, analyse(old).instructions, may_read_devices=bool(seed % 2))
        assert outputs(tmp_path, *rewriter({"0.s": old}).values()) == outputs(tmp_path, old)
    assert any(found)
