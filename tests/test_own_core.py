"""A user's own core: the example of `dse new core`, mistakes in it, and what the doctor says of them."""

import re

import pytest

from dse import examples
from dse.build.api_sizes import open_catalog
from dse.conformance import checks
from dse.conformance.rig import Rig
from dse.design.hardware import Hardware
from dse.errors import InputError
from dse.measure.design import Design
from dse.measure.simulator import Simulator
from dse.tools.synthesis import synthesize
from dse.tools.toolchain import Toolchain
from tests.random_programs import assemble, qemu_signature, random_program
from tests.support import replace_in, run

long = pytest.mark.long


@pytest.fixture
def mine(tmp_path):
    examples.write_core(tmp_path / "mine")
    return tmp_path / "mine"


def hardware_in(folder, **knobs):
    named = {f"core.{name}": value for name, value in knobs.items()}
    return Hardware(open_catalog([folder]).platform, {"core": folder.name, **named})


def first_failure(folder, **knobs):
    findings = checks.check_core(Rig(hardware_in(folder, **knobs), Toolchain()))
    return next((f"{finding.check}: {finding.problem}" for finding in findings if finding.problem), None)


@pytest.mark.parametrize("shifter", ["barrel", pytest.param("serial", marks=long)])
def test_the_example_matches_qemu(shifter, mine, tmp_path):
    program = assemble(random_program(7, rounds=3), tmp_path / "a.elf")
    signature = Simulator(Design(hardware_in(mine, shifter=shifter))).run_program(program).signature
    assert signature == b"".join(word.to_bytes(4, "little") for word in qemu_signature(program, 32))


@long
def test_the_example_goes_from_the_doctor_to_an_export(dse, tmp_path):
    dse("new", "core", "my-core")
    assert {row["status"] for row in dse("doctor", "--core", "my-core").json} == {"ok"}
    record = dse("eval", "aes128", "--include", "my-core", "--set", "core=my-core", "--set", "ise=zkn").json
    assert record["cycles"] == 2 * record["instructions"]
    dse("export", record["id"], "--out", "chip")
    assert "PASS aes128" in run(tmp_path / "chip", "make", "test", "SAME_CYCLES=yes")
    replace_in(tmp_path / "my-core/core.toml", "[implements]", 'start_up = "nop"\n[implements]')
    assert dse("pareto", "--all").json == []


def slow(*row):
    return pytest.param(*row, marks=long)


SWAPPED_OPERANDS = (
    'operand_1 = "pcpi_rs1"\noperand_2 = "pcpi_rs2"',
    'operand_1 = "pcpi_rs2"\noperand_2 = "pcpi_rs1"',
)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            'bus_ready = "mem_ready"\n',
            "",
            "sources and pins: .*core.toml:.*nothing drives the input bus_ready",
        ),
        (
            "bus_is_fetch =",
            "bus_is_fech =",
            "core.toml:.*unknown port of mine 'bus_is_fech'; did you mean 'bus_is_fetch'",
        ),
        ('bus_is_fetch = "mem_instr"\n', "", "no output of mine drives mem_instr"),
        ('"cpu.retires"', '"cpu.retired"', "(?s)sources and pins: .*retired"),
        ('pc = "cpu.pc"', 'pc = "cpu.next_pc"', "trace: .*Its `pc` must be that instruction's own address"),
        slow('"!rst"', '"rst"', "reset: it never fetches"),
        slow("32'h8000_0000", "32'h100", "reset: its first fetch is from 0x100"),
        slow('"cpu.retires"', '"1\'b0"', "trace: it fetches, but nothing retires"),
        slow("cpu.writes ? cpu.rd : 5'd0", "cpu.rd", "trace: the trace's `rd` is 8, and not 0"),
        slow('"cpu.result"', '"cpu.computed"', "trace: the trace's `value`"),
        slow('"cpu.has_stopped"', '"1\'b0"', "traps: at `ebreak`"),
        slow(
            '= "mem_wstrb"',
            '= "{mem_wstrb[1:0], mem_wstrb[3:2]}"',
            "stores: .*write strobes 0011, and not 1100",
        ),
        slow('= "mem_ready"', '= "1\'b1"', "wait states: it must wait for each memory's answer"),
        slow('m = "none"', 'm = "fast"', "instruction set: it traps in `mul` and `div`"),
        slow("{{ shifter == 'serial' }}", "1", "variable time: the time of `sll` depends on rs2"),
        slow(*SWAPPED_OPERANDS, "extension port: from a unit's 1000 - 32 it gets 0xfffffc38"),
        slow('= "pcpi_wait"', '= "1\'b0"', "extension port: it traps in a unit's instruction of 24 cycles"),
    ],
)
def test_the_doctor_names_what_is_wired_wrongly(old, new, message, mine):
    replace_in(mine / "core.toml", old, new)
    assert re.search(message, first_failure(mine))


@long
def test_a_core_may_load_a_table_from_a_file(mine):
    (mine / "start.hex").write_text("80000000\n")
    table = 'reg [31:0] start[0:0];\ninitial $readmemh("start.hex", start);\nreg [31:0] registers'
    replace_in(mine / "mine.v", "reg [31:0] registers", table)
    replace_in(mine / "mine.v", "FETCH, START}", "FETCH, start[0]}")
    checks.CHECKS["trace"](Rig(hardware_in(mine), Toolchain()))


@long
def test_a_core_may_start_elsewhere(mine, monkeypatch):
    replace_in(mine / "core.toml", "32'h8000_0000", "0")
    replace_in(mine / "core.toml", "[implements]", "reset_address = 0\n[implements]")
    monkeypatch.delitem(checks.CHECKS, "synthesis")
    monkeypatch.delitem(checks.CHECKS, "extension port")
    assert first_failure(mine) is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('bus = "shared"', 'bus = "axi"', r"core.toml:6: unknown bus 'axi'.* native, shared, wishbone, obi"),
        ('port = "pcpi"', 'port = "pcip"', "did you mean 'pcpi'"),
        ('["mine.v"]', '["main.v"]', "unknown file 'main.v'; did you mean 'mine.v'"),
        ('["mine.v"]', '["../rtl/*.v"]', "outside the core's folder; move it in"),
        ('m = "none"', 'm = "yes"', "m takes only none, fast, medium, small"),
        ('m = "none"', "xlen = 64", "must have 32 bits"),
        ('"sll", "srl"', '"slll", "srl"', "did you mean 'sll'"),
        ('trap = "cpu.has_stopped"', "", "the key 'trap' is missing"),
        ("{{ shifter ==", "{{ shiftr ==", r"core.toml:\d+: 'shiftr' is undefined"),
        (
            "[trace]",
            '[[edits]]\nfile = "mine.v"\nold = "wire"\nnew = ""\nreason = ""\n[trace]',
            "it must have it once",
        ),
        (
            "'serial'\" }",
            "'seriel'\" }",
            "core.toml:12: unknown value of shifter 'seriel'; did you mean 'serial'",
        ),
        ("shifter == 'serial'\" }", "m in ['fast', 'slow']\" }", "unknown value of m 'slow'"),
        ("'serial' }}", "'Serial' }}", "shifter is never 'Serial'; write 'serial'"),
        ("shifter == 'serial'\" }", "c == 'true'\" }", "c is never 'true'; write True"),
        ('operands = ["rs2"]', "operands = []", "operands is empty"),
        ("[parameters]", "[knobs.prefetch]\nvalues = [false, true]\n[parameters]", "another name"),
        ("[parameters]", "[knobs.port]\nvalues = [1, 2]\n[parameters]", "another name"),
        ("[implements]", "reset_address = 0x8000_0080\n[implements]", "programs lie at 0x80000080"),
        ("[trace]", "[tracing]", r"the table \[trace\] is missing"),
        ("[trace]", '[caches]\nflush = ""\nuncached = 0x8000_1000\n[trace]', "lies in the RAM"),
        ("[trace]", '[caches]\nflush = ""\narrays = ["register"]\n[trace]', "did you mean 'registers'"),
        ("[trace]", '[package]\nrequirement = "==1"\n[trace]', "as NAME==VERSION"),
        ('top = "mine"', 'top = "my_cpu"', "core.toml:5: unknown module 'my_cpu'; choose from: mine"),
        ('"!rst"', '"rst_n"', r"core.toml:\d+: unknown signal .* 'rst_n'; did you mean 'rst'"),
        ('"!rst"', '""', "nothing drives the input reset_n"),
    ],
)
def test_a_mistake_in_the_manifest_is_named_with_its_place(old, new, message, mine):
    replace_in(mine / "core.toml", old, new)
    with pytest.raises(InputError, match=message):
        _ = Design(hardware_in(mine)).files


def test_a_core_that_declares_no_times_is_taken_to_vary_in_all(mine):
    assert "sll" not in hardware_in(mine).variable_times
    manifest = mine / "core.toml"
    manifest.write_text(re.sub(r"(?ms)^variable_time = .*?^]", "", manifest.read_text()))
    assert hardware_in(mine).variable_times["sll"] == {"rs1", "rs2"}


def test_the_example_takes_a_multiplier_that_it_is_given_to_vary(mine):
    replace_in(mine / "core.toml", 'm = "none"', 'm = "fast"')
    assert hardware_in(mine).variable_times["div"] == {"rs1", "rs2"}


def test_two_stars_in_the_sources_stand_for_any_number_of_folders(mine):
    for name in ("rtl/a.v", "rtl/b/c/d.v", "rtl/notes.txt", "bench/e.v"):
        (mine / name).parent.mkdir(parents=True, exist_ok=True)
        (mine / name).write_text("")
    replace_in(mine / "core.toml", '["mine.v"]', '["*.v", "rtl/**/*.v"]')
    assert hardware_in(mine).core.wrapping.sources == ("mine.v", "rtl/a.v", "rtl/b/c/d.v")


def test_only_the_arrays_that_are_named_leave_the_area():
    verilog = """
    module inner(input clk, a, d, output q);
        reg ram[0:1], register_ram[0:1];
        always @(posedge clk) begin ram[a] <= d; register_ram[a] <= !d; end
        assign q = ram[!a] & register_ram[!a];
    endmodule
    (* memory_macros = "ram" *)
    module core(input clk, a, d, output q); inner cpu(clk, a, d, q); endmodule
    """
    assert synthesize({"core.v": verilog}, "core").cells["DFF_P"] == 2


def test_a_core_cannot_take_anothers_name(mine):
    with pytest.raises(InputError, match="the name pipe5 is taken"):
        open_catalog([mine.rename(mine.with_name("Pipe-5"))])
