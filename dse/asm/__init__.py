"""The one model of RISC-V assembly, for the text that templates render and for compilers' output alike.

`syntax` splits text into statements, and `decoding` says what each instruction reads and writes. `blocks`
and `flow` follow control across files, and `values` follows data within a block. `schedule`, `allocation`
and `compression` reorder instructions and rename registers. Whatever the model does not understand, it
leaves as it is.
"""
