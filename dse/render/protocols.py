"""The signals of the buses and extension ports that a wrapped core may have. Directions are the core's."""

from dse.render.signals import Pin, Pins, signals_at

ID_BITS = 4  # of CV-X-IF


def _pins(prefix: str, outputs: str, inputs: str) -> Pins:
    """Each signal is NAME, or NAME:WIDTH."""
    return tuple(
        Pin(prefix + name, direction, int(width or 1))
        for direction, words in (("output", outputs), ("input", inputs))
        for name, _, width in (word.partition(":") for word in words.split())
    )


_OURS = signals_at(32)
BUS_SIGNALS: dict[str, Pins] = {
    "native": _OURS.fetch + _OURS.data_request + _OURS.data_answer,
    "shared": _pins("mem_", "valid instr addr:32 wstrb:4 wdata:32", "ready rdata:32"),
    "wishbone": (
        *_pins("ibus_", "cyc stb adr:30", "ack dat_r:32"),
        *_pins("dbus_", "cyc stb we sel:4 adr:30 dat_w:32", "ack dat_r:32"),
    ),
    "obi": (
        *_pins("instr_", "req addr:32", "gnt rvalid rdata:32"),
        *_pins("data_", "req addr:32 we be:4 wdata:32", "gnt rvalid rdata:32"),
    ),
}

_COMMIT_AND_RESULT = (
    *_pins("commit_", f"valid id:{ID_BITS} kill", ""),
    *_pins("result_", "ready", f"valid id:{ID_BITS} data:32 rd:5 we"),
)
PORT_SIGNALS: dict[str, Pins] = {
    "none": (),
    "native": _pins(
        "ise_", "decode:32 valid insn:32 rs1:32 rs2:32", "hit reads_rs1 reads_rs2 writes_rd ready result:32"
    ),
    "pcpi": _pins("pcpi_", "valid insn:32 rs1:32 rs2:32", "wr rd:32 wait ready"),
    "cfu": (
        *_pins("cmd_", "valid payload_function_id:10 payload_inputs_0:32 payload_inputs_1:32", "ready"),
        *_pins("rsp_", "ready", "valid payload_outputs_0:32"),
    ),
    "xif-draft": (
        *_pins("issue_", f"valid instr:32 id:{ID_BITS} rs1:32 rs2:32 rs_valid:2", "ready accept writeback"),
        *_COMMIT_AND_RESULT,
    ),
    "xif": (
        *_pins("issue_", f"valid instr:32 id:{ID_BITS}", "ready accept writeback register_read:2"),
        *_pins("register_", f"valid id:{ID_BITS} rs1:32 rs2:32 rs_valid:2", "ready"),
        *_COMMIT_AND_RESULT,
    ),
}
