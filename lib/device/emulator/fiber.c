/* Switches stacks: by a few instructions on x86-64, and by ucontext elsewhere. */
#include "device/emulator/fiber.h"

#include "device/emulator/sanitizer.h"

WK_SPANS_SWITCH static void enter(wk_fiber *fiber) {
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &fiber->home->bottom, &fiber->home->bytes);
    fiber->body(fiber->stack->lane);
}

#ifdef WK_X86_FIBERS

void wk_switch_stacks(wk_registers *save, const wk_registers *restore);
void wk_first_switch(void);

/* The switch ends in a jump, since a return to another stack is always mispredicted. A new fiber lands in
 * wk_first_switch, which calls r12 with rbx. */
__asm__(".pushsection .text\n"
        ".globl wk_switch_stacks, wk_first_switch\n"
        ".hidden wk_switch_stacks, wk_first_switch\n"
        ".type wk_switch_stacks, @function\n"
        "wk_switch_stacks:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov (%rsi), %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    pop %rax\n"
        "    jmp *%rax\n"
        ".type wk_first_switch, @function\n"
        "wk_first_switch:\n"
        "    .cfi_startproc\n"
        "    .cfi_undefined rip\n"
        "    mov %rbx, %rdi\n"
        "    call *%r12\n"
        "    ud2\n"
        "    .cfi_endproc\n"
        ".popsection\n");

typedef struct {
    void *r15, *r14, *r13;
    void (*r12)(wk_fiber *);
    void *rbx, *rbp;
    void (*rip)(void);
} pushed_registers;

static void prepare_registers(wk_fiber *fiber) {
    /* Stacks are aligned alike, so unless they start at different depths they share a few cache sets. */
    const size_t stagger = (uintptr_t)fiber->stack / WK_LANE_STACK_BYTES % 32 * 64;
    pushed_registers *const pushed = (pushed_registers *)((char *)fiber->stack - stagger) - 1;
    *pushed = (pushed_registers){.r12 = enter, .rbx = fiber, .rip = wk_first_switch};
    fiber->registers = pushed;
}

#else

#define wk_switch_stacks swapcontext

/* makecontext passes only ints. */
WK_SPANS_SWITCH static void enter_by_halves(unsigned low, unsigned high) {
    enter((wk_fiber *)(uintptr_t)((uint64_t)high << 32 | low));
}

static void prepare_registers(wk_fiber *fiber) {
    const uint64_t address = (uintptr_t)fiber;
    getcontext(&fiber->registers);
    fiber->registers.uc_stack.ss_sp = wk_stack_bottom(fiber->stack);
    fiber->registers.uc_stack.ss_size = WK_STACK_USABLE_BYTES - sizeof(wk_stack);
    fiber->registers.uc_link = NULL;
    makecontext(&fiber->registers, (void (*)(void))enter_by_halves, 2, (unsigned)address,
                (unsigned)(address >> 32));
}

#endif

void wk_fiber_prepare(wk_fiber *fiber, wk_fiber_home *home, wk_stack *stack,
                      void (*body)(struct wk_lane_view *)) {
    fiber->home = home;
    fiber->stack = stack;
    fiber->body = body;
    prepare_registers(fiber);
}

WK_SPANS_SWITCH void wk_fiber_resume(wk_fiber *fiber) {
    wk_fiber_home *const home = fiber->home;
    if (!__sanitizer_start_switch_fiber) {
        wk_switch_stacks(&home->registers, &fiber->registers);
        return;
    }
    void *fake_stack = NULL;
    __sanitizer_start_switch_fiber(&fake_stack, wk_stack_bottom(fiber->stack), WK_STACK_USABLE_BYTES);
    wk_switch_stacks(&home->registers, &fiber->registers);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

WK_SPANS_SWITCH void wk_fiber_yield(wk_fiber *fiber) {
    wk_fiber_home *const home = fiber->home;
    if (!__sanitizer_start_switch_fiber) {
        wk_switch_stacks(&fiber->registers, &home->registers);
        return;
    }
    void *fake_stack = NULL;
    __sanitizer_start_switch_fiber(&fake_stack, home->bottom, home->bytes);
    wk_switch_stacks(&fiber->registers, &home->registers);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

WK_SPANS_SWITCH void wk_fiber_exit(wk_fiber *fiber) {
    wk_fiber_home *const home = fiber->home;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(NULL, home->bottom, home->bytes);
    wk_switch_stacks(&fiber->registers, &home->registers);
}
