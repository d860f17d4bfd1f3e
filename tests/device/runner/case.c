/* Asks a test kernel for a case's name and launches, runs them, and prints a failure. */
#include <stdio.h>
#include <string.h>

#include "runner.h"

enum { DEFAULT_SCRATCH_BYTES = 64 << 10 };

/* Finds item `position` of a list of `count`, split at the commas outside brackets. */
static bool find_variant(const struct wk_test_description *from, const char *opening, const char *closing,
                         const char **start, int *length) {
    unsigned item = 0;
    int depth = 0;
    for (const char *at = from->variants, *item_start = at;; at++) {
        if (*at)
            depth += (strchr(opening, *at) != NULL) - (strchr(closing, *at) != NULL);
        if (*at && (*at != ',' || depth != 0))
            continue;
        if (item++ == from->position) {
            *start = item_start + strspn(item_start, " ");
            *length = (int)(at - *start);
        }
        if (!*at)
            return item == from->variant_count;
        item_start = at + 1;
    }
}

static void name_case(const char *file, const struct wk_test_description *from, char *out) {
    const char *const dot = strrchr(file, '.');
    const int used =
        snprintf(out, CASE_NAME_BYTES / 2, "%.*s/%.200s", dot ? (int)(dot - file) : 200, file, from->name);
    const char *variant = "";
    int length = 0;
    if (!*from->variants || used >= CASE_NAME_BYTES / 2)
        return;
    /* In a list of constants, < and > may be operators. */
    if (find_variant(from, "({<", ")}>", &variant, &length) ||
        find_variant(from, "({", ")}", &variant, &length))
        snprintf(out + used, CASE_NAME_BYTES / 2, "<%.*s>", length, variant);
    else
        snprintf(out + used, CASE_NAME_BYTES / 2, "<#%u>", from->position);
}

static void default_to(struct wk_test_choices *choices, unsigned value) {
    if (choices->count == 0)
        *choices = (struct wk_test_choices){1, {value}};
}

wk_status describe_case(const test_file *file, unsigned index, test_case *out) {
    struct wk_test_description description;
    const struct wk_test_arguments arguments = {.description = (uintptr_t)file->exchange, .selected = index};
    WK_TRY(wk_device_zero(file->device, file->exchange, sizeof description));
    WK_TRY(
        wk_device_launch(file->device, file->kernel, &(wk_launch){1, 1}, &arguments, sizeof arguments, NULL));
    WK_TRY(wk_device_synchronize(file->device, NULL));
    WK_TRY(wk_device_download(file->device, &description, file->exchange, sizeof description));

    *out = (test_case){index, description.case_count, .launches = description.launches};
    name_case(file->name, &description, out->name);
    default_to(&out->launches.threads, (unsigned)wk_device_props_of(file->device)->wave_size);
    default_to(&out->launches.blocks, 1);
    default_to(&out->launches.cluster, 1);
    if (out->launches.scratch_bytes == 0)
        out->launches.scratch_bytes = DEFAULT_SCRATCH_BYTES;
    return WK_OK;
}

static void print_value(const char *label, struct wk_test_value value) {
    double real;
    memcpy(&real, &value.bits, sizeof real);
    switch (value.kind) {
    case WK_TEST_NOTHING: break;
    case WK_TEST_BOOL: printf("    %s = %s\n", label, value.bits ? "true" : "false"); break;
    case WK_TEST_SIGNED: printf("    %s = %lld\n", label, (long long)value.bits); break;
    case WK_TEST_UNSIGNED: printf("    %s = %llu (0x%llx)\n", label, value.bits, value.bits); break;
    case WK_TEST_F32: printf("    %s = %.9g (%a)\n", label, real, real); break;
    case WK_TEST_F64: printf("    %s = %.17g (%a)\n", label, real, real); break;
    }
}

static void print_heading(const test_case *test, const wk_launch *launch) {
    printf("FAIL %s (grid %u, block %u", test->name, launch->grid, launch->block);
    if (launch->cluster > 1)
        printf(", cluster %u", launch->cluster);
    printf(")\n");
}

static void print_report(const struct wk_test_report *report) {
    printf("  %s:%d: %s\n", report->file, report->line, report->expression);
    print_value("left", report->left);
    print_value("right", report->right);
    print_value(report->note_name, report->note);
    printf("  in block %u, lane %u; failing lanes: %u\n", report->block, report->lane, report->failed_lanes);
}

static wk_status launch_with(const test_file *file, const test_case *test, const wk_launch *launch,
                             void *scratch, struct wk_test_report *report) {
    const struct wk_test_arguments arguments = {0, (uintptr_t)file->exchange, (uintptr_t)scratch,
                                                test->index};
    WK_TRY(wk_device_zero(file->device, scratch, test->launches.scratch_bytes));
    WK_TRY(wk_device_zero(file->device, file->exchange, sizeof *report));
    WK_TRY(wk_device_launch(file->device, file->kernel, launch, &arguments, sizeof arguments, NULL));
    WK_TRY(wk_device_synchronize(file->device, NULL));
    return wk_device_download(file->device, report, file->exchange, sizeof *report);
}

static case_result judge_fault(const test_file *file, const test_case *test, const wk_launch *launch,
                               wk_status status) {
    char place[CASE_NAME_BYTES];
    snprintf(place, sizeof place, "%s:%d:", file->name, test->launches.fault_line);
    if (status == WK_ERROR_DEVICE && strncmp(wk_last_error(), place, strlen(place)) == 0)
        return CASE_PASSED;
    print_heading(test, launch);
    printf("  %s expected a fault here, but got %s\n", place, status == WK_OK ? "none" : wk_last_error());
    return CASE_FAILED;
}

static case_result run_launch(const test_file *file, const test_case *test, const wk_launch *launch,
                              void *scratch) {
    struct wk_test_report report;
    const wk_status status = launch_with(file, test, launch, scratch, &report);
    if (test->launches.fault_line)
        return judge_fault(file, test, launch, status);
    if (status == WK_OK && report.failed_lanes == 0)
        return CASE_PASSED;
    print_heading(test, launch);
    if (status != WK_OK) {
        printf("  %s\n", wk_last_error());
        return CASE_FAULTED;
    }
    print_report(&report);
    return CASE_FAILED;
}

static bool can_launch(const wk_device_props *props, const wk_launch *launch) {
    return launch->block <= (uint32_t)props->max_block && launch->cluster <= (uint32_t)props->max_cluster &&
           launch->lds_bytes <= (uint32_t)props->lds_per_block;
}

case_result run_case(const test_file *file, const test_case *test) {
    const struct wk_test_launches *const stated = &test->launches;
    if (stated->fault_line && wk_device_kind_of(file->device) != WK_DEVICE_EMULATED)
        return CASE_SKIPPED;
    void *scratch;
    if (wk_device_alloc(file->device, stated->scratch_bytes, &scratch) != WK_OK) {
        printf("FAIL %s\n  %s\n", test->name, wk_last_error());
        return CASE_FAULTED;
    }

    case_result result = CASE_SKIPPED;
    const unsigned shapes = stated->threads.count * stated->blocks.count;
    for (unsigned i = 0; i < shapes * stated->cluster.count && result < CASE_FAILED; i++) {
        const unsigned cluster = stated->cluster.value[i / shapes];
        const wk_launch launch = {.grid = stated->blocks.value[i % shapes / stated->threads.count] * cluster,
                                  .block = stated->threads.value[i % stated->threads.count],
                                  .lds_bytes = stated->lds_bytes,
                                  .cluster = cluster};
        if (can_launch(wk_device_props_of(file->device), &launch))
            result = run_launch(file, test, &launch, scratch);
    }
    wk_device_free(file->device, scratch);
    return result;
}
