/* glibc takes the scope of RTLD_NEXT and RTLD_DEFAULT from dlsym's return address. So ask the
 * router where to go, and jump there with the caller's link register still in place. */
	.text
	.balign 4
	.globl dlsym
	.type dlsym, %function
dlsym:
	.cfi_startproc
	hint 34 /* bti c */
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset 29, -32
	.cfi_offset 30, -24
	mov x29, sp
	stp x0, x1, [sp, 16]
	bl route_dlsym
	mov x16, x0
	ldp x0, x1, [sp, 16]
	ldp x29, x30, [sp], 32
	.cfi_restore 29
	.cfi_restore 30
	.cfi_def_cfa_offset 0
	br x16
	.cfi_endproc
	.size dlsym, . - dlsym

	.section .note.GNU-stack, "", %progbits
