// Enters Boost.Context's switch so that the processor predicts the way out of it.
//
// jump_fcontext is entered by `call` and left by `jmp`, so called directly it leaves an entry on
// the return predictor, and every return after it is mispredicted. This enters it by `jmp`. On the
// far side, a coroutine that resumes where the last one left returns through the predictor, whose
// deeper entries are then likely to be right too. Any other leaves by an indirect jump, which is
// predicted from history.

#ifdef __x86_64__

// Transfer sinew_jump(void* to, Context* from, Transfer (*jump)(void*, void*))
        .text
        .globl  sinew_jump
        .type   sinew_jump, @function
        .p2align 6
sinew_jump:
        .cfi_startproc
        movq    (%rsp), %rax
        movq    %rax, 8(%rsi)           // from->note
        leaq    1f(%rip), %rax
        pushq   %rax                    // keeps the stack aligned as a call would
        pushq   %rax
        .cfi_adjust_cfa_offset 16
        jmp     *%rdx
        .cfi_adjust_cfa_offset -8
        nop                             // unwinders look up the byte before a return address
1:      popq    %rcx
        .cfi_adjust_cfa_offset -8
        movq    8(%rdx), %rcx           // the note of the context that just left
        cmpq    %rcx, (%rsp)
        jne     2f
        ret
2:      popq    %rcx
        .cfi_adjust_cfa_offset -8
        .cfi_register %rip, %rcx
        jmp     *%rcx
        .cfi_endproc
        .size   sinew_jump, . - sinew_jump

#endif

        .section .note.GNU-stack, "", %progbits
