/* Reads the order of turns from the environment, and draws its permutations. */
#include "device/emulator/order.h"

#include <stdlib.h>
#include <string.h>

wk_status wk_order_from_environment(wk_order *out) {
    const char *const text = getenv("WAVEKIT_CPU_ORDER");
    if (!text || !*text || strcmp(text, "forward") == 0)
        *out = (wk_order){WK_ORDER_FORWARD};
    else if (strcmp(text, "reverse") == 0)
        *out = (wk_order){WK_ORDER_REVERSE};
    else if (text[strspn(text, "0123456789")] == '\0')
        *out = (wk_order){WK_ORDER_SHUFFLED, strtoull(text, NULL, 10)};
    else
        return wk_fail(WK_ERROR_ARGUMENT, "WAVEKIT_CPU_ORDER is '%.40s'; expected forward, reverse or a seed",
                       text);
    return WK_OK;
}

/* Knuth's 64-bit linear congruential generator, whose high half is the random one. */
static uint32_t draw_below(wk_order *order, uint32_t limit) {
    order->random = order->random * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((order->random >> 32) * limit >> 32);
}

static uint32_t common_divisor(uint32_t a, uint32_t b) { return b ? common_divisor(b, a % b) : a; }

wk_turns wk_turns_begin(wk_order *order, uint32_t count) {
    if (order->kind == WK_ORDER_FORWARD)
        return (wk_turns){0, 1, count, count};
    if (order->kind == WK_ORDER_REVERSE)
        return (wk_turns){count - 1, count - 1, count, count};
    uint32_t step = draw_below(order, count);
    while (common_divisor(step, count) != 1)
        step++;
    return (wk_turns){draw_below(order, count), step, count, count};
}
