// The viewer's bundle, as strings.

#define EMBED(symbol, file)                                                                          \
  __asm__(".pushsection .rodata\n.globl " #symbol "\n" #symbol ": .incbin \"" WAVELENS_PAGE "/" file \
          "\"\n.byte 0\n.popsection")

EMBED(wavelens_page_script, "main.js");
EMBED(wavelens_page_style, "main.css");
