// One round of Simon, without its key, in a single cycle. The rotations are only wires.
//
// Ports are wired by name; declare those that you need. With several instructions, an input op_NAME is high
// for each (`_` for dots). For several cycles, add clk, rst, valid and ready. See docs/units.md.
`default_nettype none

module unit_myunit (
    input  wire [31:0] rs1,
    input  wire [31:0] rs2,
    output wire [31:0] result
);
    wire [31:0] left1 = {rs2[30:0], rs2[31]};
    wire [31:0] left2 = {rs2[29:0], rs2[31:30]};
    wire [31:0] left8 = {rs2[23:0], rs2[31:24]};

    assign result = rs1 ^ (left1 & left8) ^ left2;
endmodule

`default_nettype wire
