/* One image at the bottom of the RAM. Its sections are the figures: code is .text and .library;
 * static memory is every other one. */
ENTRY(_start)

SECTIONS
{
    . = 0x80000000;
    .start : { KEEP(*(.start)) }
    .text : { EXCLUDE_FILE(*libc.a:* *libgcc.a:*) *(.text .text.*) }
    .library : { *(.text .text.* .library.*) }
    .rodata : { *(SORT_BY_ALIGNMENT(.rodata*)) *(SORT_BY_ALIGNMENT(.srodata*)) }
    .data : { *(SORT_BY_ALIGNMENT(.data*)) *(SORT_BY_ALIGNMENT(.sdata*)) }
    .tdata : { __tls_base = .; *(.tdata .tdata.*) }
    .tbss : { *(.tbss .tbss.*) }
    . += SIZEOF(.tbss);
    .bss : { *(SORT_BY_ALIGNMENT(.bss*)) *(SORT_BY_ALIGNMENT(.sbss*)) *(COMMON) }

    ASSERT(. <= __heap_start, "code and static data exceed 4 MiB")
    __heap_start = 0x80400000;
    __heap_end = 0x80800000;
    __stack = 0x81000000;

    /DISCARD/ : { *(.eh_frame) *(.comment) *(.note*) }
}
