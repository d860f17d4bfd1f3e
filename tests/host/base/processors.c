/* Quotas of processors, as the two versions of control groups state them. */
#include "base/processors.h"

#include <stdio.h>

#include "../jit/scratch_folder.h"
#include "base/files.h"
#include "testing.h"

static void write_file(const char *folder, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    assert_true(wk_make_folders(scratch_path(folder), 0700));
    FILE *const file = fopen(scratch_path(path), "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int quota_of(const char *membership) {
    char path[PATH_MAX];
    write_file("self", "cgroup", membership);
    snprintf(path, sizeof path, "%s", scratch_path("self/cgroup"));
    return wk_processor_quota(path, scratch_path("groups"));
}

static void the_tightest_group_above_counts(void **state) {
    (void)state;
    write_file("groups/pod", "cpu.max", "250000 100000\n");
    write_file("groups/pod/wide", "cpu.max", "max 100000\n");
    write_file("groups/pod/narrow", "cpu.max", "5000 100000\n");
    assert_int_equal(quota_of("0::/pod/wide\n"), 3);
    assert_int_equal(quota_of("0::/pod/narrow\n"), 1);
    assert_int_equal(quota_of("0::/\n"), INT_MAX);

    write_file("groups/cpu", "cpu.cfs_quota_us", "400000\n");
    write_file("groups/cpu", "cpu.cfs_period_us", "100000\n");
    assert_int_equal(quota_of("5:cpuset:/\n4:cpuacct,cpu:/docker/unseen\n0::/\n"), 4);
    assert_int_equal(quota_of("5:cpuset:/pod\nnonsense\n"), INT_MAX);
    write_file("groups/cpu", "cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota_of("1:cpu:/\n"), INT_MAX);
    assert_int_equal(wk_processor_quota("absent", "absent"), INT_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_tightest_group_above_counts)};
    return cmocka_run_group_tests(tests, make_scratch_folder, remove_scratch_folder);
}
