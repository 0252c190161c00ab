/* glibc takes the scope of RTLD_NEXT and RTLD_DEFAULT from dlsym's return address. So ask the
 * router where to go, and jump there with the caller's return address still in place. */
#include <cet.h>

	.text
	.globl dlsym
	.type dlsym, @function
dlsym:
	.cfi_startproc
	_CET_ENDBR
	sub $24, %rsp
	.cfi_adjust_cfa_offset 24
	mov %rdi, (%rsp)
	mov %rsi, 8(%rsp)
	call route_dlsym
	mov (%rsp), %rdi
	mov 8(%rsp), %rsi
	add $24, %rsp
	.cfi_adjust_cfa_offset -24
	jmp *%rax
	.cfi_endproc
	.size dlsym, . - dlsym

	.section .note.GNU-stack, "", @progbits
