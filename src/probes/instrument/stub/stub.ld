/* All that the stub needs is in .text, which works wherever it is copied to. */
ENTRY(wavelens_stub_entry)
SECTIONS {
  . = SIZEOF_HEADERS;
  .text ALIGN(4096) : {
    PROVIDE_HIDDEN(wavelens_stub_head = .);
    . += 64;
    *(.text .text.* .rodata .rodata.*)
  }
  .dynamic ALIGN(4096) : { *(.dynamic) }
  .data : { *(.data .data.* .bss .bss.*) }
  .rela.dyn : { *(.rela.*) }
  /DISCARD/ : { *(.eh_frame) }
}
ASSERT(SIZEOF(.data) == 0 && SIZEOF(.rela.dyn) == 0, "the stub can have no variables and no relocations")
