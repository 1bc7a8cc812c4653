"""Puts instructions that already exist into a compiler's output.

`program` goes through the files' functions, and `frame` says what is known before each block. `network` holds
a block's values. `sums` and `cones` find what a value computes, `spelling` and `lookups` write that with the
`repertoire`, and `proof` checks it. `blocks` chooses among the replacements, and `emission` writes the code.
"""
