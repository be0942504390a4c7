/* The guardian's executable, as data. A program that links the library needs no second file. */
        .section .rodata
        .globl  sinew_guardian_image, sinew_guardian_image_size
        .hidden sinew_guardian_image, sinew_guardian_image_size
sinew_guardian_image:
        .incbin SINEW_GUARDIAN_FILE
1:      .balign 4
sinew_guardian_image_size:
        .4byte  1b - sinew_guardian_image

        .section .note.GNU-stack, "", %progbits
