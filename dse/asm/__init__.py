"""The one model of RISC-V assembly, for the text that templates render and for compilers' output alike.

`syntax` splits text into statements, and `decoding` says what each instruction reads and writes. `blocks`
and `flow` follow control across files, and `values` follows data within a block. `schedule`, `allocation`
and `compression` reorder instructions and rename registers. `outline`, `functions` and `compiled` see a
compiler's output one function at a time. Whatever the model does not understand, it leaves as it is.
"""
