/* Each rule of the emulator: the fault is named and located, and its nearest right neighbour passes. */
#include "base/numbers.h"
#include "rig.h"

#define assert_faults(launch, body, cause) \
    assert_refused(rig_run(*state, launch, body), WK_ERROR_DEVICE, cause)
#define assert_runs(launch, body) assert_ok(rig_run(*state, launch, body))

static const wk_launch one_lane = {1, 1, 64}, two_waves = {1, 64, 256}, pair = {2, 32, 64, 2};

static void an_assertion_names_its_place(void **state) {
    assert_faults(((wk_launch){3, 64}), "barrier();\nWK_ASSERT(block_id() != 2 || id != 37);",
                  "body:2: kernel probe, block 2, lane 37: check failed: block_id() != 2 || id != 37");
    assert_runs(((wk_launch){2, 64}), "barrier();\nWK_ASSERT(block_id() != 2 || id != 37);");
}

static void accesses_are_aligned(void **state) {
    assert_faults(one_lane, "load<16>(bytes + 8);",
                  "body:1: kernel probe, block 0, lane 0: a misaligned 16-byte load");
    assert_faults(one_lane, "store<2>(lds() + 1, {});", "a misaligned 2-byte store");
    assert_faults(one_lane, "copy_to_lds(lds(), bytes + 4);", "a misaligned 16-byte load");
    assert_faults(one_lane, "copy_to_lds(lds() + 8, bytes);", "a misaligned 16-byte store");
    assert_faults(one_lane, "atomic_add((u32 *)(bytes + 2), 1u);", "a misaligned 4-byte atomic");
}

static void accesses_stay_in_their_allocation(void **state) {
    assert_runs(one_lane, "load<4>(bytes + 4096); store<1>(bytes + 4099, {});");
    assert_faults(one_lane, "load<8>(bytes + 4096);",
                  "8-byte load at offset 4096 is outside an allocation of 4100");
    assert_faults(one_lane, "store<1>(bytes + 4100, {});", "1-byte store at offset 4100 is outside");
    assert_faults(one_lane, "store<1>(bytes - 1, {});", "at offset -1 is outside");
    assert_faults(one_lane, "copy_to_lds(lds(), bytes + 4096);", "16-byte load at offset 4096 is outside");
    assert_faults(one_lane, "atomic_add((f32 *)data + 1025, 1.0f);", "atomic at offset 4100 is outside");
    assert_faults(one_lane, "load<4>((u8 *)0 + 64);", "offset 64 from a null pointer");
}

static void host_copies_stay_in_their_allocation(void **state) {
    const rig *const self = *state;
    char host[8] = {0}, *const tail = (char *)self->data + RIG_BYTES - 4;
    assert_ok(wk_device_upload(self->device, tail, host, 4));
    assert_refused(wk_device_upload(self->device, tail, host, 5), WK_ERROR_ARGUMENT, "outside an allocation");
    assert_refused(wk_device_download(self->device, host, tail, 5), WK_ERROR_ARGUMENT,
                   "outside an allocation");
    assert_refused(wk_device_zero(self->device, tail, 5), WK_ERROR_ARGUMENT, "outside an allocation");
}

static void accesses_stay_in_the_lds(void **state) {
    assert_runs(one_lane, "store<16>(lds() + 48, {});");
    assert_faults(one_lane, "store<1>(lds() + 64, {});", "offset 64 is outside the launch's 64 bytes of LDS");
    assert_faults(one_lane, "load<4>(lds() - 4);", "offset -4 is outside the launch's 64 bytes");
    assert_faults(((wk_launch){1, 1}), "load<4>(lds() + 100000);", "outside the launch's 0 bytes");
    assert_faults(one_lane, "lds()[64] = 0;", "block 0: a store outside the launch's 64 bytes of LDS");
    assert_faults(one_lane, "atomic_add((u32 *)lds(), 1u);", "an atomic on LDS");
    assert_faults(one_lane, "copy_to_lds(bytes, bytes + 16);", "from global memory to the block's own LDS");
}

static void each_block_finds_poison_in_its_lds(void **state) {
    assert_runs(((wk_launch){3, 1, 64}), "const f32 x = bit_cast<f32>(load<4>(lds() + 60));\n"
                                         "WK_ASSERT(x != x); store<4>(lds() + 60, {});");
}

static void a_copy_lands_only_when_awaited(void **state) {
    assert_runs(one_lane, "data[0] = 5; store<4>(lds(), {1}); copy_to_lds(lds(), data); barrier();\n"
                          "WK_ASSERT(load<4>(lds()).word[0] == ~0u);\n"
                          "await_copies(); WK_ASSERT(load<4>(lds()).word[0] == 5);");
}

static void barriers_do_not_diverge(void **state) {
    assert_faults(
        two_waves, "if (id == 5) return;\nbarrier();",
        "body:2: kernel probe, block 0, lane 0: divergent barrier: this lane waits at a barrier, but "
        "block 0, lane 5 has returned");
    assert_faults(two_waves, "if (id >= 32) barrier();", "lane 32: divergent barrier");
    assert_faults(two_waves, "if (id < 32) barrier();\nelse barrier();",
                  "lane 32 waits at a barrier at body:2");
    assert_faults(pair, "if (block_id() == 0) cluster_barrier();", "block 1, lane 0 has returned");
    assert_runs(pair, "if (block_id() == 0) barrier();");
}

static void shuffles_do_not_diverge(void **state) {
    assert_faults(two_waves, "if (id != 40) shuffle_xor<1>(id);", "lane 32: divergent shuffle");
    assert_faults(two_waves, "if (id % 2) shuffle(id, 0);\nbarrier();", "lane 1: divergent shuffle");
    assert_faults(two_waves, "shuffle(id, 32);", "a shuffle from lane 32 of a wave of 32");
    assert_runs(two_waves, "if (id >= 32) shuffle_xor<1>(id);");
}

static void waves_do_not_race_in_lds(void **state) {
    assert_faults(two_waves, "store<4>(lds() + 4 * id, {});\nif (id == 32) load<4>(lds() + 8);",
                  "body:2: kernel probe, block 0, lane 32: race in LDS: a load at byte 8, which wave 0 of "
                  "block 0 wrote");
    assert_faults(two_waves, "load<4>(lds()); if (id == 63) store<1>(lds() + 3, {});",
                  "a store at byte 3, which wave 0 of block 0 read");
    assert_faults(two_waves, "store<4>(lds(), {id});", "a store at byte 0, which wave 0 of block 0 wrote");
    assert_faults(two_waves,
                  "if (id == 0) copy_to_lds(lds(), data);\nbarrier(); await_copies(); load<4>(lds());",
                  "race in LDS");
    assert_runs(((wk_launch){2, 64, 64}),
                "store<1>(lds() + id, {}); barrier(); load<16>(lds() + id % 4 * 16);\n"
                "barrier(); store<1>(lds() + 63 - id, {});");
}

static void remote_lds_needs_cluster_barriers(void **state) {
    assert_faults(pair, "load<4>(cluster_lds(lds(), 1)); cluster_barrier();", "may not have started");
    assert_faults(pair, "cluster_barrier(); load<4>(cluster_lds(lds(), 0));", "rank 0, which has returned");
    assert_faults(pair,
                  "cluster_barrier(); store<4>(lds(), {}); barrier();\nload<4>(cluster_lds(lds(), 0)); "
                  "cluster_barrier();",
                  "block 1, lane 0: race in LDS");
    assert_faults(pair, "cluster_lds(lds(), 2);", "rank 2 in a cluster of 2");
    assert_faults(pair, "cluster_lds(bytes, 0);", "outside the block's own LDS");
    assert_runs(pair,
                "store<4>(lds(), {}); cluster_barrier(); load<4>(cluster_lds(lds(), 0)); cluster_barrier();");
}

static void launches_keep_to_the_limits(void **state) {
    rig *const self = *state;
    const wk_device_props *const props = wk_device_props_of(self->device);
    const uint32_t lds = (uint32_t)props->lds_per_block, cluster = (uint32_t)props->max_cluster;
    const struct {
        wk_launch launch;
        const char *cause;
    } refused[] = {
        {{1, 1025}, "1025 threads a block;"},
        {{1, 257}, "launch bound"},
        {{1u << 31, 1}, "2147483648 blocks"},
        {{1, 1, lds + 1}, "bytes of LDS"},
        {{2 * cluster, 1, 0, 2 * cluster}, "blocks a cluster"},
        {{3, 1, 0, 2}, "whole clusters of 2"},
    };
    assert_ok(rig_compile(self, 256, ""));
    for (int i = 0; i < WK_COUNT(refused); i++)
        assert_refused(rig_launch(self, refused[i].launch, NULL), WK_ERROR_DEVICE, refused[i].cause);
    assert_refused(wk_device_launch(self->device, self->kernel->function, &one_lane, "abc", 4, NULL),
                   WK_ERROR_DEVICE, "4 bytes of arguments");
    assert_ok(rig_launch(self, (wk_launch){cluster, 256, lds, cluster}, NULL));
}

int main(void) {
    unsetenv("WAVEKIT_CPU_ORDER"); /* which lane is blamed depends on it */
    unsetenv("WAVEKIT_CPU_ASAN");
    const struct CMUnitTest tests[] = {
        rig_test(an_assertion_names_its_place),      rig_test(accesses_are_aligned),
        rig_test(accesses_stay_in_their_allocation), rig_test(host_copies_stay_in_their_allocation),
        rig_test(accesses_stay_in_the_lds),          rig_test(each_block_finds_poison_in_its_lds),
        rig_test(a_copy_lands_only_when_awaited),    rig_test(barriers_do_not_diverge),
        rig_test(shuffles_do_not_diverge),           rig_test(waves_do_not_race_in_lds),
        rig_test(remote_lds_needs_cluster_barriers), rig_test(launches_keep_to_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
