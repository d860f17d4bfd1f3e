/* Every candidate of every problem lowers, and stays within what its device allows.
 * WAVEKIT_TEST_SEED and WAVEKIT_TEST_COUNT choose other random problems. */
#include <stdio.h>
#include <stdlib.h>

#include "device/architectures.h"
#include "planned.h"
#include "problems.h"
#include "reference.h"

#define REQUIRE(condition)     \
    do {                       \
        if (!(condition))      \
            return #condition; \
    } while (0)

/* These return what is wrong, or NULL. */

static const char *check_step(const wk_device_props *device, const wk_step *step) {
    REQUIRE(step->grid >= 1);
    REQUIRE(step->block >= 1 && step->block <= device->max_block && step->block % device->wave_size == 0);
    REQUIRE(step->lds_bytes >= 0 && step->lds_bytes <= device->lds_per_block);
    REQUIRE(step->word_count >= 1 && 8 * (step->word_count + 1) <= device->max_argument_bytes);
    REQUIRE(step->cluster <= device->max_cluster && step->grid % wk_max(step->cluster, 1) == 0);
    bool knows_first_block = false;
    for (int i = 0; i < step->word_count; i++)
        knows_first_block |= step->words[i].kind == WK_WORD_FIRST_BLOCK;
    REQUIRE(knows_first_block || step->grid <= wk_min(device->max_grid_threads / step->block, INT32_MAX));
    return NULL;
}

static const char *check_tiling(const wk_problem *problem, const wk_config *config, const wk_steps *steps) {
    const wk_step *const step = steps->steps;
    const wk_axes *const axes = &problem->stage->axes;
    const wk_tiling *const tiling = &config->tiling;
    for (int axis = 0; axis < axes->rank; axis++)
        REQUIRE(tiling->lanes[axis] >= 1 && tiling->repeats[axis] >= 1);
    REQUIRE(step->block == wk_tiling_block(axes, tiling, problem->device->wave_size));
    REQUIRE(tiling->ends != WK_ENDS_WHOLE || axes->lengths[axes->rank - 1] % tiling->width == 0);
    const int merged = wk_product_over(axes, tiling->lanes, true);
    REQUIRE(merged == wk_floor_pow2(merged));

    const int64_t parts = wk_max(config->parts, 1), chunks = wk_count_boxes(axes, tiling, true, NULL);
    /* A launch may be taken in batches. */
    int64_t grid = 0;
    for (int i = 0; i < steps->step_count; i++)
        grid += steps->steps[i].source == step->source ? steps->steps[i].grid : 0;
    REQUIRE(grid == wk_count_boxes(axes, tiling, false, NULL) * parts);
    REQUIRE(parts == 1 || (parts <= chunks && config->completion != WK_COMPLETION_NONE));
    REQUIRE(!config->resident_chunks || (chunks >= 1 && config->resident_chunks * parts >= chunks));
    return NULL;
}

static const char *check_candidate(const wk_problem *problem, const wk_config *config) {
    wk_steps steps = {0};
    if (config->algorithm->lower(problem, config, &steps) != WK_OK)
        return wk_last_error();
    REQUIRE(steps.step_count >= 1);
    REQUIRE(strlen(config->name) + 1 < sizeof config->name);
    REQUIRE(config->completion != WK_COMPLETION_ATOMIC || problem->options->allow_atomics);
    for (int i = 0; i < steps.scratch_count; i++)
        REQUIRE(steps.scratch[i].bytes >= 1);
    const char *fault = NULL;
    for (int i = 0; !fault && i < steps.step_count; i++)
        fault = check_step(problem->device, &steps.steps[i]);
    return fault || !config->tiling.width || config->folded ? fault : check_tiling(problem, config, &steps);
}

/* Its name gives it back. With any number in it changed, the name is refused or is as sound as a listed one.
 */
static const char *check_name(const wk_problem *problem, const char *name, uint64_t *seed) {
    static const int numbers[] = {1,  2,  3,  4,   5,   7,   8,    16,   24,   32,
                                  33, 64, 96, 128, 256, 512, 1024, 4096, 65536};
    static char changed[2 * WK_NAME_BYTES];
    wk_config config;
    REQUIRE(wk_parse_name(name, &config) && wk_configure(problem, &config) && strcmp(config.name, name) == 0);
    const char *fault = check_candidate(problem, &config);
    for (const char *at = strchr(name, '='); at && !fault; at = strchr(at + 1, '=')) {
        snprintf(changed, sizeof changed, "%.*s=%d%s", (int)(at - name), name,
                 numbers[wk_random(seed) % WK_COUNT(numbers)], at + strcspn(at, ":"));
        if (wk_parse_name(changed, &config) && wk_configure(problem, &config) &&
            (fault = check_candidate(problem, &config)))
            print_error("as %s\n", changed);
    }
    return fault;
}

static const char *check_stages(planned *p, const char **candidate) {
    for (int stage = 0; stage < p->pipeline.stage_count; stage++) {
        const wk_problem problem = planned_problem(p, stage);
        const wk_config *configs;
        int count;
        *candidate = "the list of candidates";
        if (wk_list_candidates(&problem, &configs, &count) != WK_OK)
            return wk_last_error();
        for (int i = 0; i < count; i++) {
            *candidate = configs[i].name;
            for (int earlier = 0; earlier < i; earlier++)
                REQUIRE(strcmp(configs[earlier].name, configs[i].name) != 0);
            const char *const fault = check_candidate(&problem, &configs[i]);
            if (fault)
                return fault;
        }
        uint64_t seed = (uint64_t)wk_element_count(&problem.stage->axes);
        *candidate = configs[wk_random(&seed) % (uint64_t)count].name;
        const char *const fault = check_name(&problem, *candidate, &seed);
        if (fault)
            return fault;
    }
    return NULL;
}

static bool is_sound(const char *arch, const char *program, const wk_tensor *tensors, size_t count,
                     const char *options) {
    planned p;
    planned_start(&p, arch, program, tensors, count, options);
    const char *candidate = NULL, *const fault = check_stages(&p, &candidate);
    if (fault)
        print_error("%s on %s with '%s' fails: %s\n", candidate, arch, options, fault);
    planned_end(&p);
    return !fault;
}

static const char *const option_sets[] = {
    "", "search=wide", "dynamic=1", "batch_invariant=1", "deterministic=0", "dynamic=1,batch_invariant=1", "",
};

static void assert_sound_everywhere(const char *program, const wk_tensor *tensors, size_t count) {
    for (int arch = 0; arch < PINNED_COUNT; arch++)
        for (int i = 0; i < WK_COUNT(option_sets); i++)
            if (!is_sound(pinned[arch], program, tensors, count, option_sets[i]))
                fail_msg("%.80s", program);
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *const given = getenv(name);
    return given ? strtoull(given, NULL, 10) : otherwise;
}

static void random_problems(void **state) {
    (void)state;
    const uint64_t first = setting("WAVEKIT_TEST_SEED", 0), count = setting("WAVEKIT_TEST_COUNT", 2000);
    int failures = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        wk_arena arena = {0};
        sized_problem problem;
        make_sized_problem(&arena, seed, &problem);
        const char *const arch = seed % 2 ? pinned[seed % PINNED_COUNT]
                                          : wk_architectures[seed / 2 % (uint64_t)wk_architecture_count].arch;
        if (!is_sound(arch, problem.program, problem.tensors, problem.count,
                      option_sets[seed % WK_COUNT(option_sets)])) {
            fprintf(stderr, "seed %d: %s\n", (int)seed, describe_problem(&arena, &problem));
            failures++;
        }
        wk_arena_release(&arena);
    }
    assert_int_equal(failures, 0);
}

/* Only a broadcast can have this many elements and still an address for each. */
static void the_most_elements(void **state) {
    (void)state;
    const int64_t most = WK_MAX_ELEMENTS, root = (int64_t)1 << 31;
    static const char *const programs[] = {"y = sum(x)", "y = argmax(x)", "y = var(x - max(x))"};
    for (int i = 0; i < WK_COUNT(programs); i++) {
        assert_sound_everywhere(programs[i],
                                TENSORS(STRIDED("x", WK_F32, LENGTHS(0), most), SCALAR("y", WK_F32)));
        assert_sound_everywhere(
            programs[i], TENSORS(STRIDED("x", WK_F32, LENGTHS(1, 1), root, root), SCALAR("y", WK_F32)));
    }
    for (int64_t length = 4; length < most; length <<= 6) {
        const wk_tensor x = TENSOR("x", WK_U8, most / length - 1, length - 1);
        const wk_tensor y = TENSOR("y", WK_U8, most / length - 1, length - 1);
        assert_sound_everywhere("y = x + 1", TENSORS(x, y));
        assert_sound_everywhere(
            "y = x", TENSORS(x, STRIDED("y", WK_U8, LENGTHS(1, x.shape[0]), x.shape[0], x.shape[1])));
        assert_sound_everywhere("y = softmax(x, 0)", TENSORS(x, y));
        assert_sound_everywhere("y = softmax(x, 1)", TENSORS(x, y));
        assert_sound_everywhere(
            "y = concat([a, b], 1)",
            TENSORS(TENSOR("a", WK_U8, x.shape[0], 1), TENSOR("b", WK_U8, x.shape[0], length - 2), y));
        assert_sound_everywhere(
            "y = concat([a, b], 0)",
            TENSORS(TENSOR("a", WK_U8, 1, x.shape[1]), TENSOR("b", WK_U8, x.shape[0] - 1, x.shape[1]), y));
    }
}

static void long_concats(void **state) {
    (void)state;
    static const int64_t widths[] = {60, 1, 3, 130, 8, 5, 17, 2, 64, 7, 4096};
    static const int counts[] = {30, 200, 600};
    for (int i = 0; i < WK_COUNT(counts); i++) {
        for (int kinds = 1; kinds <= WK_COUNT(widths); kinds += 5) {
            wk_arena arena = {0};
            const long_concat joined = make_long_concat(&arena, counts[i], WK_F32, 5000, widths, kinds);
            assert_sound_everywhere(joined.program, joined.tensors, joined.count);
            wk_arena_release(&arena);
        }
    }
}

/* With dynamic=1, their strides alone would overflow the 4 KB of an AMD kernel's arguments. */
static void many_operands_of_high_rank(void **state) {
    (void)state;
    enum { RANK = 12, COUNT = WK_MOST_INPUTS + WK_MOST_OUTPUTS };
    wk_arena arena = {0};
    wk_text program = {&arena};
    wk_tensor tensors[COUNT];
    int64_t shape[RANK], strides[RANK];
    char names[COUNT][8];
    for (int axis = RANK - 1, stride = 1; axis >= 0; axis--, stride *= 4) {
        shape[axis] = 3;
        strides[axis] = stride;
    }
    for (int i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "t%d", i);
        tensors[i] = (wk_tensor){names[i], NULL, WK_F32, RANK, shape, strides};
        wk_text_printf(&program, !i ? "s = %s" : i < WK_MOST_INPUTS ? " + %s" : "; %s = s", names[i]);
    }
    const char *text;
    assert_ok(wk_text_finish(&program, &text));
    assert_sound_everywhere(text, tensors, COUNT);
    wk_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems),
        cmocka_unit_test(the_most_elements),
        cmocka_unit_test(long_concats),
        cmocka_unit_test(many_operands_of_high_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
