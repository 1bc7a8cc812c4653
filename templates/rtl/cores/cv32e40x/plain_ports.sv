// CV32E40X with plain signals in place of its SystemVerilog interface, and without interrupts or a debugger.
module cv32e40x_with_plain_ports #(
    parameter bit HAS_M = 1,
    parameter bit HAS_UNITS = 1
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
    input  logic [31:0] data_rdata,

    output logic        issue_valid,
    output logic [31:0] issue_instr,
    output logic [ 3:0] issue_id,
    output logic [31:0] issue_rs1,
    output logic [31:0] issue_rs2,
    output logic [ 1:0] issue_rs_valid,
    input  logic        issue_ready,
    input  logic        issue_accept,
    input  logic        issue_writeback,

    output logic        commit_valid,
    output logic [ 3:0] commit_id,
    output logic        commit_kill,

    input  logic        result_valid,
    output logic        result_ready,
    input  logic [ 3:0] result_id,
    input  logic [31:0] result_data,
    input  logic [ 4:0] result_rd,
    input  logic        result_we
);
    if_xif xif ();

    assign issue_valid     = xif.issue_valid;
    assign issue_instr     = xif.issue_req.instr;
    assign issue_id        = xif.issue_req.id;
    assign issue_rs1       = xif.issue_req.rs[0];
    assign issue_rs2       = xif.issue_req.rs[1];
    assign issue_rs_valid  = xif.issue_req.rs_valid;
    assign xif.issue_ready = issue_ready;
    assign xif.issue_resp  = '{accept: issue_accept, writeback: issue_writeback, default: '0};

    assign commit_valid = xif.commit_valid;
    assign commit_id    = xif.commit.id;
    assign commit_kill  = xif.commit.commit_kill;

    assign result_ready     = xif.result_ready;
    assign xif.result_valid = result_valid;
    assign xif.result       = '{id: result_id, data: result_data, rd: result_rd, we: result_we, default: '0};

    // The units have no compressed instructions, and do not reach the memory.
    assign xif.compressed_ready = 1'b1;
    assign xif.compressed_resp  = '0;
    assign xif.mem_valid        = 1'b0;
    assign xif.mem_req          = '0;

    cv32e40x_core #(
        .M_EXT(HAS_M ? cv32e40x_pkg::M : cv32e40x_pkg::M_NONE),
        .X_EXT(HAS_UNITS)
    ) processor (
        .clk_i(clk),
        .rst_ni(!rst),
        .fetch_enable_i(1'b1),
        .boot_addr_i(32'h8000_0000),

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
        .data_exokay_i(1'b0),

        .xif_compressed_if(xif),
        .xif_issue_if(xif),
        .xif_commit_if(xif),
        .xif_mem_if(xif),
        .xif_mem_result_if(xif),
        .xif_result_if(xif),

        .scan_cg_en_i(1'b0),
        .mtvec_addr_i('0),
        .mhartid_i('0),
        .mimpid_patch_i('0),
        .dm_exception_addr_i('0),
        .dm_halt_addr_i('0),
        .debug_req_i(1'b0),
        .irq_i('0),
        .wu_wfe_i(1'b0),
        .clic_irq_i(1'b0),
        .clic_irq_id_i('0),
        .clic_irq_level_i('0),
        .clic_irq_priv_i('0),
        .clic_irq_shv_i(1'b0),
        .fencei_flush_ack_i(1'b1)
    );
endmodule
