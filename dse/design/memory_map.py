"""Where everything lies in the simulated RAM. The harness and the link script are rendered from this."""

from dse.catalog.cores import END_OF_RAM, START_ADDRESS

MIB = 1 << 20

RAM_BASE = START_ADDRESS  # the core starts here; code and static data follow
HEAP_BASE = RAM_BASE + 4 * MIB
BUFFERS_BASE = HEAP_BASE + 4 * MIB  # a call's inputs and outputs
CONTEXT_BASE = BUFFERS_BASE + 4 * MIB
STACK_BASE = CONTEXT_BASE + 1 * MIB
STACK_TOP = END_OF_RAM
RAM_BYTES = STACK_TOP - RAM_BASE

MEMORY_MAP = {
    "RAM_BASE": RAM_BASE,
    "HEAP_BASE": HEAP_BASE,
    "BUFFERS_BASE": BUFFERS_BASE,
    "CONTEXT_BASE": CONTEXT_BASE,
    "STACK_BASE": STACK_BASE,
    "STACK_TOP": STACK_TOP,
    "RAM_BYTES": RAM_BYTES,
}
