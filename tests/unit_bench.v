// Hands instruction words to the unit port as a core does, and prints each result with its cycles.
// A stimulus is {valid, insn, rs1, rs2, rs3}; one that is not valid lasts a cycle and prints nothing.
`default_nettype none

module unit_bench;
    localparam PATIENCE = 1000;

    reg [3 * `XLEN + 32:0] stimuli [0:`COUNT - 1];
    reg clk = 0, rst = 1, valid = 0;
    reg [31:0] insn = 0;
    reg [`XLEN - 1:0] rs1 = 0, rs2 = 0, rs3 = 0;
    wire hit, ready;
    wire [`XLEN - 1:0] result;

`ifdef PRODUCT_CYCLES
    // The core's multiplier. Its product is undefined in all cycles but the one of `mul_ready`.
    wire mul_valid, mul_a_signed, mul_b_signed;
    wire [`XLEN - 1:0] mul_a, mul_b;
    integer waited = 0;
    wire mul_ready = mul_valid && waited == `PRODUCT_CYCLES - 1;
    wire [2 * `XLEN - 1:0] wide_a = {{`XLEN{mul_a_signed && mul_a[`XLEN - 1]}}, mul_a};
    wire [2 * `XLEN - 1:0] wide_b = {{`XLEN{mul_b_signed && mul_b[`XLEN - 1]}}, mul_b};
    wire [2 * `XLEN - 1:0] product = mul_ready ? wide_a * wide_b : {2 * `XLEN{1'bx}};

    always @(posedge clk)
        waited <= !rst && mul_valid && !mul_ready ? waited + 1 : 0;
`endif

    ise_port port (
`ifdef CLOCKED
        .clk(clk), .rst(rst),
`endif
`ifdef THIRD_SOURCE
        .rs3(rs3),
`endif
`ifdef PRODUCT_CYCLES
        .mul_valid(mul_valid), .mul_a(mul_a), .mul_a_signed(mul_a_signed), .mul_b(mul_b), .mul_b_signed(mul_b_signed),
        .mul_ready(mul_ready), .mul_lower(product[`XLEN - 1:0]), .mul_upper(product[2 * `XLEN - 1:`XLEN]),
`endif
        .decode(insn), .hit(hit),
        .valid(valid), .insn(insn), .rs1(rs1), .rs2(rs2), .ready(ready), .result(result)
    );

    task tick;
        begin
            clk = 1;
            #1 clk = 0;
        end
    endtask

    integer index, cycles;
    initial begin
        $readmemh("stimuli.hex", stimuli);
        #1 tick;
        rst = 0;
        for (index = 0; index < `COUNT; index = index + 1) begin
            {valid, insn, rs1, rs2, rs3} = stimuli[index];
            #1;
            for (cycles = 1; valid && ready !== 1 && cycles < PATIENCE; cycles = cycles + 1)
                tick;
            if (valid)
                $display("%b %h %0d", hit, result, cycles);
            tick;
        end
    end
endmodule
