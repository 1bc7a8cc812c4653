"""The memory map, as templates/rtl/harness/script.h and templates/asm/link.ld have it."""

RAM_BASE = 0x8000_0000
BUFFERS_BASE = 0x8080_0000
CONTEXT_BASE = 0x80C0_0000
