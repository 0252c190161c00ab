/* Defines `name` as the text of a file, whose path starts at the top of the source tree. */
#pragma once

#define EMBED(name, path)                                                              \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n" \
            ".incbin \"" path "\"\n.byte 0\n.popsection");                             \
    extern const char name[] /* NOLINT(bugprone-macro-parentheses) */
