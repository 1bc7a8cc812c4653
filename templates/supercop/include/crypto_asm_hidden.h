#define ASM_HIDDEN .hidden
