// Which free slot a thread fills next. It changes no batch, but decides the speed on many cores and the memory in use.
#include "support/loading.hpp"

#include <tensorloader/loader/batch_maker.hpp>
#include <tensorloader/loader/free_slots.hpp>

namespace free_slots_test {

using tl::detail::FreeSlots;
using tl::detail::Reuse;
using tl::detail::Slot;

struct NoBuffers final : tl::detail::Buffers {
    std::unique_ptr<Buffers> clone(const tl::Schema& /*schema*/, Index /*rows*/) const override { return nullptr; }
};

/// Five slots, known by their numbers. The last has no memory.
struct FiveSlots {
    static constexpr int count = 5;

    FiveSlots(Reuse reuse, int lists) : free(reuse, lists) {
        free.reserve(count);
        for (int i = 0; i < count; ++i) {
            if (i < count - 1) slots[i].buffers = std::make_unique<NoBuffers>();
            free.add(slots[i]);
        }
    }

    /// Gives each of the threads in turn a slot, and then puts them all back in that order.
    List fill_at_once(const List& threads) {
        List taken;
        for (const Index thread : threads) taken.push_back(&free.take(static_cast<int>(thread)) - slots);
        for (const Index slot : taken) free.put_back(slots[slot]);
        return taken;
    }

    Slot slots[count];
    FreeSlots free;
};

TEST_CASE("a thread gets back the slot that it filled last, whichever was freed last") {
    FiveSlots five(Reuse::newest, 2);
    CHECK(five.fill_at_once({0}) == List{0});
    CHECK(five.fill_at_once({1, 1}) == List{1, 2});
    CHECK(five.fill_at_once({0, 1}) == List{0, 2});
    CHECK(five.fill_at_once({1, 0}) == List{2, 0});
}

TEST_CASE("a thread takes another's oldest slot when none is new, and one without memory only when no other is free") {
    FiveSlots five(Reuse::newest, 2);
    CHECK(five.fill_at_once({0, 0, 0, 0}) == List{0, 1, 2, 3});
    CHECK(five.fill_at_once({1}) == List{0});
    CHECK(five.fill_at_once({1, 1, 1, 1, 1}) == List{0, 1, 2, 3, 4});
}

TEST_CASE("with one list, any thread gets the slot that was freed last") {
    FiveSlots five(Reuse::newest, 1);
    CHECK(five.fill_at_once({0, 1}) == List{0, 1});
    CHECK(five.fill_at_once({0}) == List{1});
    CHECK(five.fill_at_once({7}) == List{1});
}

TEST_CASE("slots that grow with their sequences are not shared out among the threads") {
    const auto lists_for = [](const tl::AnyDataset& data) {
        const tl::LoaderOptions options;
        const tl::detail::SharedPipeline pipeline = tl::detail::make_pipeline(tl::detail::body_of(data), options);
        const auto backend = tl::detail::ArchTraits<tl::Cpu>::make_backend({}, pipeline);
        return tl::detail::BatchMaker(*pipeline, *backend, options, nullptr).free_lists(4);
    };
    CHECK(lists_for(counting(3)) == 5);
    CHECK(lists_for(tl::ragged(iota(3), List{0, 1, 3}, "x")) == 1);
}

TEST_CASE("a device's slots are refilled in the order in which they were freed, by any thread") {
    FiveSlots five(Reuse::oldest, 2);
    CHECK(five.fill_at_once({0, 1, 0}) == List{0, 1, 2});
    CHECK(five.fill_at_once({1, 1, 0}) == List{3, 0, 1});
}

} // namespace free_slots_test
