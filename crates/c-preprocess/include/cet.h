/* What assembly needs in order to run under -fcf-protection: the mark for the targets of indirect branches, and the
   note that tells the linker that this object has them. */

#if defined __ASSEMBLER__ && !defined _CET_ENDBR

#if defined __CET__ && __CET__ & 1
#define _CET_ENDBR endbr64
#else
#define _CET_ENDBR
#endif

#if defined __CET__ && defined __ELF__
	.pushsection .note.gnu.property, "a", @note
	.balign 8
	.long 4, 16, 5		/* The sizes of the owner's name and of the body, and NT_GNU_PROPERTY_TYPE_0. */
	.asciz "GNU"
	.long 0xc0000002, 4	/* GNU_PROPERTY_X86_FEATURE_1_AND, and the size of its value. */
	.long __CET__ & 3, 0
	.popsection
#endif

#endif
