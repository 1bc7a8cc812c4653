"""An independent clock period, from OpenSTA on the vendor's own Liberty file."""

import re

from tests.support import run


def as_verilog(netlist):
    """The netlist as the module `mapped`, with each net named by its number."""

    def name(net):
        return f"n{net}" if isinstance(net, int) else "1'b1" if net == "1" else "1'b0"

    ports = {**netlist["inputs"], **netlist["outputs"]}
    nets = {net for _, pins in netlist["cells"] for nets in pins.values() for net in nets}
    nets |= {net for nets in ports.values() for net in nets}
    lines = [f"module mapped({', '.join(ports)});"]
    lines += [f"wire n{net};" for net in nets if isinstance(net, int)]
    for port, bits in ports.items():
        is_input = port in netlist["inputs"]
        lines.append(
            f"{'input' if is_input else 'output'} {f'[{len(bits) - 1}:0]' * (len(bits) > 1)} {port};"
        )
        for bit, net in enumerate(bits):
            pin = f"{port}[{bit}]" if len(bits) > 1 else port
            lines.append(f"assign {name(net)} = {pin};" if is_input else f"assign {pin} = {name(net)};")
    for index, (kind, pins) in enumerate(netlist["cells"]):
        connections = ", ".join(f".{pin}({name(nets[0])})" for pin, nets in pins.items() if nets)
        lines.append(f"{kind} cell{index} ({connections});")
    return "\n".join([*lines, "endmodule", ""])


def slack_by_opensta(folder, netlist, library, period):
    """The worst slack at this clock period, in ns."""
    (folder / "mapped.v").write_text(as_verilog(netlist))
    data_inputs = " ".join(f"{port}*" for port in netlist["inputs"] if port != "clk")
    (folder / "script.tcl").write_text(f"""
        read_liberty {library}
        read_verilog mapped.v
        link_design mapped
        create_clock -name clk -period {period} [get_ports clk]
        set_input_delay 0 -clock clk [get_ports {{{data_inputs}}}]
        set_output_delay 0 -clock clk [all_outputs]
        report_worst_slack -digits 4
    """)
    log = run(folder, "sta", "-no_splash", "-exit", "script.tcl")
    assert "Error" not in log, log  # it exits with 0 even then
    return float(re.search(r"worst slack (\S+)", log)[1])
