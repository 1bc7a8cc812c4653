// Ibex's core with its register file of flip-flops, and without a cache, interrupts or a debugger.
module ibex_with_registers #(
    parameter ibex_pkg::rv32m_e RV32M = ibex_pkg::RV32MFast,
    parameter ibex_pkg::rv32b_e RV32B = ibex_pkg::RV32BNone,
    parameter bit THREE_STAGES = 0
) (
    input  logic        clk,
    input  logic        rst,

    output logic        instr_req,
    output logic [31:0] instr_addr,
    input  logic        instr_gnt,
    input  logic        instr_rvalid,
    input  logic [31:0] instr_rdata,

    output logic        data_req,
    output logic [31:0] data_addr,
    output logic        data_we,
    output logic [ 3:0] data_be,
    output logic [31:0] data_wdata,
    input  logic        data_gnt,
    input  logic        data_rvalid,
    input  logic [31:0] data_rdata
);
    logic        writes;
    logic [ 4:0] rs1, rs2, rd;
    logic [31:0] rs1_value, rs2_value, rd_value;

    ibex_register_file_ff registers (
        .clk_i(clk),
        .rst_ni(!rst),
        .test_en_i(1'b0),
        .dummy_instr_id_i(1'b0),
        .dummy_instr_wb_i(1'b0),
        .raddr_a_i(rs1),
        .rdata_a_o(rs1_value),
        .raddr_b_i(rs2),
        .rdata_b_o(rs2_value),
        .waddr_a_i(rd),
        .wdata_a_i(rd_value),
        .we_a_i(writes)
    );

    ibex_core #(
        .RV32M(RV32M),
        .RV32B(RV32B),
        .WritebackStage(THREE_STAGES),
        .BranchTargetALU(THREE_STAGES)
    ) processor (
        .clk_i(clk),
        .rst_ni(!rst),
        .fetch_enable_i(ibex_pkg::IbexMuBiOn),
        .boot_addr_i(32'h7fff_ff00),  // it starts 0x80 bytes after this

        .instr_req_o(instr_req),
        .instr_addr_o(instr_addr),
        .instr_gnt_i(instr_gnt),
        .instr_rvalid_i(instr_rvalid),
        .instr_rdata_i(instr_rdata),
        .instr_err_i(1'b0),

        .data_req_o(data_req),
        .data_addr_o(data_addr),
        .data_we_o(data_we),
        .data_be_o(data_be),
        .data_wdata_o(data_wdata),
        .data_gnt_i(data_gnt),
        .data_rvalid_i(data_rvalid),
        .data_rdata_i(data_rdata),
        .data_err_i(1'b0),

        .rf_raddr_a_o(rs1),
        .rf_rdata_a_ecc_i(rs1_value),
        .rf_raddr_b_o(rs2),
        .rf_rdata_b_ecc_i(rs2_value),
        .rf_waddr_wb_o(rd),
        .rf_wdata_wb_ecc_o(rd_value),
        .rf_we_wb_o(writes),

        .hart_id_i('0),
        .ic_tag_rdata_i('{default: '0}),
        .ic_data_rdata_i('{default: '0}),
        .ic_scr_key_valid_i(1'b0),
        .irq_software_i(1'b0),
        .irq_timer_i(1'b0),
        .irq_external_i(1'b0),
        .irq_fast_i('0),
        .irq_nm_i(1'b0),
        .debug_req_i(1'b0)
    );
endmodule
