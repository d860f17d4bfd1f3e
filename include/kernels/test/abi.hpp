// What a test kernel and the host's runner agree on. Both C and C++ read this file.
#pragma once

enum { WK_TEST_CHOICES = 8, WK_TEST_TEXT = 512 };

struct wk_test_choices {
    unsigned count, value[WK_TEST_CHOICES];
};

// A case runs at every combination of these. A count of 0 leaves the default.
struct wk_test_launches {
    struct wk_test_choices threads, blocks, cluster;
    unsigned lds_bytes, scratch_bytes;
    int fault_line; // where the emulator must stop the case; 0: it must run to its end
};

enum wk_test_kind {
    WK_TEST_NOTHING,
    WK_TEST_BOOL,
    WK_TEST_SIGNED,
    WK_TEST_UNSIGNED,
    WK_TEST_F32,
    WK_TEST_F64
};

struct wk_test_value {
    enum wk_test_kind kind;
    unsigned long long bits; // of an f64, for either float
};

struct wk_test_description {
    unsigned case_count; // of the whole file
    unsigned position, variant_count;
    struct wk_test_launches launches;
    char name[WK_TEST_TEXT], variants[WK_TEST_TEXT]; // the list as it was written
};

// The host zeroes this. The first lane to fail fills in all below the counters.
struct wk_test_report {
    unsigned finished_blocks, last_block; // for context::is_last_block
    unsigned failed_lanes;
    unsigned block, lane;
    int line;
    struct wk_test_value left, right, note;
    char file[WK_TEST_TEXT], expression[WK_TEST_TEXT], note_name[WK_TEST_TEXT];
};

struct wk_test_arguments {
    unsigned long long description; // an address: describe the case there, and do not run it
    unsigned long long report, scratch;
    unsigned selected;
};
