// How a file's test cases state their launches, and how its one kernel finds the case to run.
#pragma once

#include <kernels/test/context.hpp>

namespace wk::testing {

// What may follow a case's name. A launch that the device cannot make is left out.
struct launch_options {
    // Threads a block, as such or in waves. The default is one wave.
    template <class... Sizes>
    static WK_DEVICE wk_test_launches threads(Sizes... sizes) {
        return {choices(sizes...)};
    }
    template <class... Counts>
    static WK_DEVICE wk_test_launches waves(Counts... counts) {
        return threads(counts * platform::wave_size...);
    }

    // Blocks in the grid, or with cluster(), clusters in the grid. The default is one.
    template <class... Counts>
    static WK_DEVICE wk_test_launches blocks(Counts... counts) {
        return {{}, choices(counts...)};
    }
    template <class... Sizes>
    static WK_DEVICE wk_test_launches cluster(Sizes... sizes) {
        return {{}, {}, choices(sizes...)};
    }

    // The default is no LDS, and 64 KiB of scratch.
    static WK_DEVICE wk_test_launches lds(u32 bytes) { return {{}, {}, {}, bytes}; }
    static WK_DEVICE wk_test_launches scratch(u32 bytes) { return {{}, {}, {}, 0, bytes}; }

    // The case passes only if the emulator stops it, and blames this line of its file. A GPU skips it.
    static WK_DEVICE wk_test_launches faults_at(int line) { return {{}, {}, {}, 0, 0, line}; }

    template <class... Options>
    static WK_DEVICE wk_test_launches merged(const Options &...options) {
        wk_test_launches all{};
        (merge(all, options), ...);
        return all;
    }

private:
    template <class... Values>
    static WK_DEVICE wk_test_choices choices(Values... values) {
        static_assert(sizeof...(values) <= WK_TEST_CHOICES, "too many launch sizes for one case");
        return {sizeof...(values), {u32(values)...}};
    }

    static WK_DEVICE void merge(wk_test_launches &all, const wk_test_launches &one) {
        if (one.threads.count)
            all.threads = one.threads;
        if (one.blocks.count)
            all.blocks = one.blocks;
        if (one.cluster.count)
            all.cluster = one.cluster;
        all.lds_bytes += one.lds_bytes;
        all.scratch_bytes += one.scratch_bytes;
        all.fault_line += one.fault_line;
    }
};

// Is offered every case in turn, and runs or describes the selected one.
class selector {
public:
    WK_DEVICE explicit selector(const wk_test_arguments &arguments)
        : test_(arguments),
          description_(platform::global_pointer<wk_test_description>(arguments.description)),
          describing_(arguments.description != 0), selected_(arguments.selected) {}

    template <template <class> class Case, class... Types>
    WK_DEVICE void each_type(const char *name, const char *list) {
        each<Case<Types>...>(name, list);
    }

    template <template <auto> class Case, auto... Values>
    WK_DEVICE void each_value(const char *name, const char *list) {
        each<Case<Values>...>(name, list);
    }

    WK_DEVICE void finish() const {
        if (!describing_)
            return test_.report();
        description_->case_count = offered_;
        copy_text(description_->name, name_);
        copy_text(description_->variants, list_);
    }

private:
    template <class... Cases>
    WK_DEVICE void each(const char *name, const char *list) {
        const u32 position = selected_ - offered_;
        offered_ += sizeof...(Cases);
        if (position >= sizeof...(Cases))
            return;
        u32 at = 0;
        if (!describing_)
            return ((at++ == position ? Cases::run(test_) : void()), ...);
        ((at++ == position ? Cases::state(description_->launches) : void()), ...);
        description_->position = position;
        description_->variant_count = sizeof...(Cases);
        name_ = name;
        list_ = list;
    }

    context test_;
    wk_test_description *description_;
    bool describing_;
    u32 selected_, offered_ = 0;
    const char *name_ = "", *list_ = "";
};

// Each case specialises this at its line. NVRTC has no __COUNTER__.
template <int Line>
struct declared {
    static constexpr bool exists = false;
};

template <int First, int Count>
inline constexpr bool has_cases =
    has_cases<First, Count / 2> || has_cases<First + Count / 2, Count - Count / 2>;
template <int Line>
inline constexpr bool has_cases<Line, 1> = declared<Line>::exists;

template <int First, int Count>
WK_DEVICE void offer_cases(selector &to) {
    if constexpr (Count == 1 && has_cases<First, Count>) {
        declared<First>::offer(to);
    } else if constexpr (has_cases<First, Count>) {
        offer_cases<First, Count / 2>(to);
        offer_cases<First + Count / 2, Count - Count / 2>(to);
    }
}

template <int Lines>
WK_DEVICE void run_selected(const wk_test_arguments &arguments) {
    selector cases(arguments);
    offer_cases<1, Lines>(cases);
    cases.finish();
}

} // namespace wk::testing
