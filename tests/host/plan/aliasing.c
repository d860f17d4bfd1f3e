/* Outputs that share memory with other tensors: whole, in part, or only in their span. */
#include "job.h"

enum { SPACE = 1024, MOST_RANK = 3 };

typedef struct {
    wk_tensor tensor;
    int64_t shape[MOST_RANK], strides[MOST_RANK];
} drawn;

static void draw(drawn *d, char *space, uint64_t *seed) {
    static const wk_dtype types[] = {WK_U8, WK_F16, WK_F32};
    const wk_dtype dtype = types[wk_random(seed) % 3];
    char *const data = space + SPACE / 2 + wk_random(seed) % 8 * wk_dtype_size(dtype);
    d->tensor = (wk_tensor){"t", data, dtype, (int)(wk_random(seed) % (MOST_RANK + 1)), d->shape, d->strides};
    for (int axis = 0; axis < MOST_RANK; axis++) {
        d->shape[axis] = 1 + (int64_t)(wk_random(seed) % 4);
        d->strides[axis] = (int64_t)(wk_random(seed) % 25) - 12;
    }
}

/* Sets `bit` in each of its bytes. */
static void paint(const wk_tensor *t, char *at, int axis, char bit) {
    const int64_t size = (int64_t)wk_dtype_size(t->dtype);
    for (int64_t i = 0; i < (axis < t->rank ? t->shape[axis] : size); i++)
        if (axis < t->rank)
            paint(t, at + i * t->strides[axis] * size, axis + 1, bit);
        else
            at[i] = (char)(at[i] | bit);
}

enum { DRAWN = 6 };

static void note_pair(void *context, int other, int output, wk_overlap overlap) {
    ((int(*)[DRAWN])context)[other][output] += overlap == WK_OVERLAPPING ? 1 : 100;
}

static void just_the_pairs_with_a_common_byte_are_found(void **state) {
    (void)state;
    static _Alignas(4) char space[SPACE];
    uint64_t seed = 1;
    int met = 0, apart = 0;
    for (int round = 0; round < 2000; round++) {
        drawn each[DRAWN];
        wk_tensor tensors[DRAWN];
        wk_graph_tensor roles[DRAWN];
        wk_byte_span byte_spans[DRAWN];
        void *data[DRAWN];
        memset(space, 0, sizeof space);
        for (int i = 0; i < DRAWN; i++) {
            draw(&each[i], space, &seed);
            tensors[i] = each[i].tensor;
            roles[i] = (wk_graph_tensor){.value = wk_random(&seed) % 3 ? 0 : -1};
            byte_spans[i] = wk_byte_span_of(&tensors[i]);
            paint(&tensors[i], data[i] = tensors[i].data, 0, (char)(1 << i));
        }
        int found[DRAWN][DRAWN] = {0}, meets[DRAWN] = {0};
        wk_visit_aliases(
            &(wk_places){&(wk_graph){.tensor_count = DRAWN, .tensors = roles}, byte_spans, data, tensors},
            note_pair, found);
        for (int at = 0; at < SPACE; at++)
            for (int i = 0; space[at] && i < DRAWN; i++)
                meets[i] |= space[at] >> i & 1 ? space[at] : 0;
        for (int other = 0; other < DRAWN; other++)
            for (int output = 0; output < DRAWN; output++) {
                const bool counts = roles[output].value >= 0 && (roles[other].value < 0 || other < output);
                assert_int_equal(found[other][output], counts && meets[other] >> output & 1);
                met += found[other][output];
                apart += counts && !found[other][output];
            }
    }
    assert_true(met > 5000 && apart > 5000);
}

static void slices_of_a_large_array_are_decided(void **state) {
    (void)state;
    static float base[1024];
    const wk_tensor query =
                        {"q", base, WK_F32, 3, LENGTHS(1 << 20, 64, 128), LENGTHS(3 * 64 * 128, 3 * 128, 1)},
                    even = {"e", base, WK_F32, 1, LENGTHS(1 << 30), LENGTHS(4)};
    wk_tensor key = query, odd = {"o", base + 1, WK_F32, 1, LENGTHS(1 << 30), LENGTHS(6)};
    key.data = base + 128;
    assert_int_equal(wk_overlap_of(&query, &key), WK_APART);
    assert_int_equal(wk_overlap_of(&even, &odd), WK_APART);
    key.data = base + 127, odd.data = base + 2;
    assert_int_equal(wk_overlap_of(&key, &query), WK_OVERLAPPING);
    assert_int_equal(wk_overlap_of(&odd, &even), WK_OVERLAPPING);
}

enum { LENGTH = 3000, ROOM = 2 * LENGTH + 2 };

/* Device memory that holds 0, 1, 2, ..., and a plan of `y = x * 2` within it. */
typedef struct {
    wk_context *context;
    float *memory;
    wk_plan *plan;
} rig;

static rig open_rig(wk_context *context) {
    rig r = {context};
    assert_ok(wk_alloc(context, ROOM * sizeof(float), (void **)&r.memory));
    return r;
}

static void close_rig(rig *r) {
    wk_plan_destroy(r->plan);
    wk_free(r->context, r->memory);
}

static void assert_doubles(const rig *r, int x, int y, int64_t length, int64_t stride, bool is_resized) {
    static float before[ROOM], expected[ROOM], after[ROOM];
    for (int i = 0; i < ROOM; i++)
        before[i] = expected[i] = (float)i;
    for (int64_t i = 0; i < length; i++)
        expected[y + i * stride] = 2 * before[x + i * stride];
    assert_ok(wk_upload(r->context, r->memory, before, sizeof before));
    const wk_tensor tensors[] = {{"x", r->memory + x, WK_F32, 1, &length, &stride},
                                 {"y", r->memory + y, WK_F32, 1, &length, &stride}};
    assert_ok(is_resized ? wk_plan_run_resized(r->plan, tensors, NULL, 0, NULL)
                         : wk_plan_run(r->plan, (void *[]){tensors[0].data, tensors[1].data}, NULL));
    assert_ok(wk_download(r->context, after, r->memory, sizeof after));
    assert_memory_equal(after, expected, sizeof after);
}

static void a_shifted_output_gets_the_old_values(void **state) {
    for (int is_foreseen = 0; is_foreseen < 2; is_foreseen++) {
        rig r = open_rig(*state);
        assert_ok(wk_plan_create(r.context, "y = x * 2",
                                 TENSORS(TENSOR_AT("x", is_foreseen ? r.memory : NULL, WK_F32, LENGTH),
                                         TENSOR_AT("y", is_foreseen ? r.memory + 4 : NULL, WK_F32, LENGTH)),
                                 NULL, &r.plan));
        assert_doubles(&r, 0, LENGTH, LENGTH, 1, false);
        assert_doubles(&r, 0, 0, LENGTH, 1, false);
        assert_null(r.plan->variants->next);
        assert_doubles(&r, 0, 4, LENGTH, 1, false);
        assert_int_equal(!r.plan->variants->next, is_foreseen);
        assert_doubles(&r, 0, 1, LENGTH, 1, false);
        assert_doubles(&r, 1, 0, LENGTH, 1, false);
        assert_doubles(&r, 0, LENGTH - 1, LENGTH, 1, false);
        close_rig(&r);
    }
}

static void interleaved_slices_need_no_copy(void **state) {
    rig r = open_rig(*state);
    const wk_tensor tensors[] = {{"x", r.memory, WK_F32, 1, LENGTHS(LENGTH), LENGTHS(2)},
                                 {"y", r.memory + 1, WK_F32, 1, LENGTHS(LENGTH), LENGTHS(2)}};
    assert_ok(wk_plan_create(r.context, "y = x * 2", tensors, 2, NULL, &r.plan));
    assert_doubles(&r, 0, 1, LENGTH, 2, false);
    assert_true(!r.plan->variants->next && r.plan->variants->steps.step_count == 1);
    assert_doubles(&r, 0, 2, LENGTH, 2, false);
    close_rig(&r);
}

static void a_resized_run_is_judged_by_its_own_lengths(void **state) {
    rig r = open_rig(*state);
    assert_ok(wk_plan_create(r.context, "y = x * 2",
                             TENSORS(TENSOR("x", WK_F32, LENGTH), TENSOR("y", WK_F32, LENGTH)), "dynamic=1",
                             &r.plan));
    assert_doubles(&r, 0, 2000, 2000, 1, true);
    assert_null(r.plan->resizable_variants->next);
    assert_doubles(&r, 0, 1, 2000, 1, true);
    close_rig(&r);
}

static void outputs_that_overlap_are_refused(void **state) {
    rig r = open_rig(*state);
    float *const x = r.memory + LENGTH;
    assert_ok(wk_plan_create(r.context, "a = x; b = -x",
                             TENSORS(TENSOR("x", WK_F32, 8), TENSOR("a", WK_F32, 8), TENSOR("b", WK_F32, 8)),
                             NULL, &r.plan));
    assert_ok(wk_plan_run(r.plan, (void *[]){x, r.memory, r.memory + 8}, NULL));
    for (int shift = 0; shift <= 4; shift += 4)
        assert_refused(wk_plan_run(r.plan, (void *[]){x, r.memory + shift, r.memory}, NULL),
                       WK_ERROR_ARGUMENT, "'a' and 'b' overlap");
    close_rig(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(just_the_pairs_with_a_common_byte_are_found),
        cmocka_unit_test(slices_of_a_large_array_are_decided),
        cmocka_unit_test(a_shifted_output_gets_the_old_values),
        cmocka_unit_test(interleaved_slices_need_no_copy),
        cmocka_unit_test(a_resized_run_is_judged_by_its_own_lengths),
        cmocka_unit_test(outputs_that_overlap_are_refused),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
