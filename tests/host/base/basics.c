/* Arenas, text, messages and small arithmetic, at their edges. */
#include <stdalign.h>

#include "base/numbers.h"
#include "base/text.h"
#include "testing.h"

static void an_arena_gives_zeroed_aligned_room_or_none(void **state) {
    (void)state;
    wk_arena arena = {0};
    for (size_t bytes = 0; bytes < 100000; bytes = 2 * bytes + 1) {
        char *const room = wk_arena_alloc(&arena, bytes, 1);
        assert_non_null(room);
        assert_int_equal((uintptr_t)room % alignof(max_align_t), 0);
        for (size_t i = 0; i < bytes; i++)
            assert_int_equal(room[i]++, 0);
    }
    assert_null(wk_arena_alloc(&arena, SIZE_MAX / 2 + 2, 2));
    assert_null(wk_arena_alloc(&arena, SIZE_MAX, 1));
    wk_arena_release(&arena);
}

/* The two take turns, so that one that outgrew its room would write into the other. */
static wk_status grow_two_arrays(wk_arena *arena, int length) {
    int *rising = NULL, *falling = NULL, rising_count = 0, falling_count = 0;
    for (int i = 0; i < length; i++) {
        WK_APPEND(arena, rising, rising_count, i);
        WK_APPEND(arena, falling, falling_count, -i);
    }
    for (int i = 0; i < length; i++)
        assert_true(rising[i] == i && falling[i] == -i);
    return WK_OK;
}

static void growing_arrays_keep_their_items(void **state) {
    (void)state;
    wk_arena arena = {0};
    assert_ok(grow_two_arrays(&arena, 10000));
    wk_arena_release(&arena);
}

static void text_is_whole_at_every_length(void **state) {
    (void)state;
    wk_arena arena = {0};
    for (int width = 1; width < 600; width++) {
        wk_text text = {&arena};
        const char *string;
        wk_text_put(&text, "<");
        wk_text_printf(&text, "%*s", width, ">");
        assert_ok(wk_text_finish(&text, &string));
        assert_true(strlen(string) == (size_t)width + 1 && string[0] == '<' && string[width] == '>');
    }
    wk_text json = {&arena};
    wk_text_json_string(&json, "a\"\\\n\t\xC2\xB5");
    assert_string_equal(json.data, "\"a\\\"\\\\\\n\\u0009\xC2\xB5\"");
    wk_arena_release(&arena);
}

static void a_message_may_quote_the_one_before(void **state) {
    (void)state;
    wk_set_error("%s", "the cause");
    assert_int_equal(wk_fail(WK_ERROR_DEVICE, "here: %s", wk_last_error()), WK_ERROR_DEVICE);
    assert_string_equal(wk_last_error(), "here: the cause");
}

static void arithmetic_holds_at_its_ends(void **state) {
    (void)state;
    assert_int_equal(wk_ceil_div(INT64_MAX, 2), (int64_t)1 << 62);
    assert_int_equal(wk_ceil_div(0, 7), 0);
    assert_int_equal(wk_saturating_mul((int64_t)1 << 62, 2), INT64_MAX);
    assert_int_equal(wk_saturating_add(INT64_MAX, 1), INT64_MAX);
    assert_true(wk_floor_pow2(0) == 1 && wk_floor_pow2(7) == 4 && wk_floor_pow2(8) == 8);
    assert_true(wk_ceil_pow2(0) == 1 && wk_ceil_pow2(8) == 8 && wk_ceil_pow2(9) == 16);
    assert_int_equal(wk_ceil_pow2(INT64_MAX), (int64_t)1 << 62);
    assert_true(wk_pow2_factor(0, 16) == 16 && wk_pow2_factor(-24, 16) == 8 && wk_pow2_factor(64, 16) == 16);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_gives_zeroed_aligned_room_or_none),
        cmocka_unit_test(growing_arrays_keep_their_items),
        cmocka_unit_test(text_is_whole_at_every_length),
        cmocka_unit_test(a_message_may_quote_the_one_before),
        cmocka_unit_test(arithmetic_holds_at_its_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
