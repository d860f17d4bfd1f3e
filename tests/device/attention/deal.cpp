// Every position is dealt once, evenly, and no two parts share a slot.
#include <kernels/attention/deal.hpp>
#include <kernels/test.hpp>

using namespace wk;
using namespace wk::attention;

constexpr int grain = 8, longest = 40, most_sequences = 200, most_slots = most_sequences * longest / grain;
using two_waves = dealer<2 * platform::wave_size, grain>;

WK_DEVICE int length_of(int sequence) { return (sequence * 17 + longest) % (longest + 1); }

WK_DEVICE void expect_a_fair_deal(testing::context &test, const two_waves &deal) {
    u8 *const taken = test.scratch<u8>();
    const bool checks = platform::thread_id() == 0;
    for (int slot = 0; checks && slot < most_slots; slot++)
        taken[slot] = false;
    int sequence = 0, reached = 0, part = 0, most_grains = 0, all_grains = 0;
    for (int team = 0; team < deal.teams; team++) {
        int grains = 0;
        deal.each_portion<int>(
            team, [](int of) { return length_of(of); },
            [&](const portion<int> &own) {
                WK_EXPECT(own.sequence == sequence && own.begin == reached && own.part == part);
                if (checks && own.parts > 1)
                    WK_EXPECT(!taken[own.slot(part)]++);
                if (deal.slots_each)
                    WK_EXPECT_LE(own.end - own.begin, grain);
                grains += greater(group_count(own.end - own.begin, grain), 1);
                reached = own.end;
                WK_EXPECT_EQ(reached == length_of(sequence), ++part == own.parts);
                if (part == own.parts)
                    sequence++, reached = part = 0;
            });
        platform::barrier();
        most_grains = greater(most_grains, grains), all_grains += grains;
    }
    WK_EXPECT_EQ(sequence, deal.sequences);
    WK_EXPECT_EQ(most_grains, group_count(all_grains, deal.teams));
}

WK_TEST_VALUES(the_deal_is_fair, Sequences, (1, 5, most_sequences), waves(2), lds(two_waves::lds_bytes),
               scratch(most_slots)) {
    for (int teams = 1; teams < 20; teams += 3) {
        WK_NOTE(teams);
        expect_a_fair_deal(test, {Sequences, teams, 0});
        expect_a_fair_deal(test, {Sequences, teams, longest / grain});
    }
}
