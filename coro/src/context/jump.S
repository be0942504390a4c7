// Enters Boost.Context's switch so that the CPU predicts the way out of it.
//
// jump_fcontext is entered by `call` and left by `jmp`, so called directly it leaves an entry on
// the return predictor, and every return after it is mispredicted. This enters it by `jmp`. On the
// far side, a coroutine that resumes where the last one left returns through the predictor, whose
// deeper entries are then likely to be right too. Any other leaves by an indirect jump, which is
// predicted from history.

#ifdef __x86_64__

// void sinew_jump(void* to, Context* from, Transfer (*jump)(void*, void*))
        .text
        .globl  sinew_jump
        .type   sinew_jump, @function
        .p2align 6
sinew_jump:
        .cfi_startproc
        movq    (%rsp), %rax
        movq    %rax, 8(%rsi)           // from->note
        pushq   arrival(%rip)
        .cfi_adjust_cfa_offset 8
        jmp     *%rdx                   // it keeps nothing on the stack that needs alignment
        .cfi_adjust_cfa_offset -8
        nop                             // unwinders look up the byte before a return address
1:      movq    8(%rdx), %rcx           // the note of the context that just left
        movq    %rax, (%rdx)            // its registers: from here on it may be resumed
        cmpq    %rcx, (%rsp)
        jne     2f
        ret
2:      popq    %rcx
        .cfi_adjust_cfa_offset -8
        .cfi_register %rip, %rcx
        jmp     *%rcx
        .cfi_endproc
        .size   sinew_jump, . - sinew_jump

        .section .data.rel.ro, "aw"
        .p2align 3
arrival:
        .quad   1b

#endif

        .section .note.GNU-stack, "", %progbits
