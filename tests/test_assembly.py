"""The helpers of assembly templates."""

from hypothesis import given
from hypothesis import strategies as st

from dse.asm.decoding import Decoder, InstructionSet
from dse.asm.schedule import schedule
from dse.asm.syntax import parse
from dse.render.assembly import AssemblyHelpers, registers

DECODER = Decoder(InstructionSet(32))
REGISTERS = st.sampled_from(["t0", "t1", "t2", "t3"])
ADDRESSES = st.builds("{}({})".format, st.sampled_from([0, 4]), st.sampled_from(["a0", "a1"]))
LINES = st.one_of(
    st.builds("lw {}, {}".format, REGISTERS, ADDRESSES),
    st.builds("sw {}, {}".format, REGISTERS, ADDRESSES),
    st.builds("sub {}, {}, {}".format, REGISTERS, REGISTERS, REGISTERS),
    st.just("addi a0, a0, 4"),
)


def execute(text):
    """The final state and the load-use stalls. a0 and a1 point to the same memory."""
    state = {"t0": 3, "t1": 50, "t2": 700, "t3": 9000, "a0": 0, "a1": 0}
    stalls, loaded = 0, None
    for line in parse(text):
        first, *rest = line.operands.replace("(", ", ").rstrip(")").split(", ")
        stalls += loaded in (rest + [first] * (line.mnemonic == "sw"))
        loaded = first if line.mnemonic == "lw" else None
        if line.mnemonic in ("lw", "sw"):
            address = int(rest[0]) + state[rest[1]]
            state.update({first: state.get(address, -address)} if loaded else {address: state[first]})
        else:
            state[first] = state[rest[0]] + (4 if line.mnemonic == "addi" else -state[rest[1]])
    return state, stalls


@given(st.lists(LINES, max_size=14))
def test_scheduling_keeps_the_meaning_and_adds_no_stall(lines):
    (state, stalls), (new_state, new_stalls) = (
        execute("\n".join(lines)),
        execute(schedule("\n".join(lines), DECODER)),
    )
    assert new_state == state and new_stalls <= stalls


def test_scheduling_fills_a_stall_but_crosses_no_label_or_unknown_instruction():
    text = "lw t0, 0(a0)\nsub t1, t0, t0\n{}sub t2, t3, t3\n"
    assert execute(schedule(text.format(""), DECODER))[1] == 0
    for barrier in ("here:\n", "beq t1, t1, here\n", "special\n"):
        order = [line.operands for line in parse(schedule(text.format(barrier), DECODER))]
        assert order[:2] == ["t0, 0(a0)", "t1, t0, t0"]


def test_a_function_saves_what_its_body_uses():
    text = AssemblyHelpers(32).function("f", stack=8, caller=lambda: "li s4, 1\ncall g  # not s5")
    code = [line.code for line in parse(text) if line.is_instruction]
    assert code[:3] == ["addi sp, sp, -16", "sw ra, 12(sp)", "sw s4, 8(sp)"]
    assert code[-4:] == ["lw ra, 12(sp)", "lw s4, 8(sp)", "addi sp, sp, 16", "ret"]


def test_registers_are_distinct_and_spare_the_kept_ones():
    given_out = registers(state=13, key=1, keep="a0 a1")
    assert len({*given_out.state, given_out.key} - {"a0", "a1"}) == 14
    assert given_out.key == "s0"
