// Seeded random datasets and options, with reads and samplers that throw, reject or dawdle.
#pragma once

#include "support/random_steps.hpp"
#include "support/sequences.hpp"

#include <thread>

namespace stress {

/// Reads another dataset. Every `period`-th sample throws, and a few take long enough for a thread to fall asleep.
struct Moody {
    Index size() const { return inner.size(); }
    tl::Schema schema() const { return inner.schema(); }
    void read(std::span<const Index> indices, tl::Rows rows) const {
        for (const Index index : indices)
            if (index % period == 7) throw std::out_of_range("sample " + std::to_string(index));
        if (indices[0] % 13 == 0) std::this_thread::yield();
        if (indices[0] % 97 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
        inner.read(indices, rows);
    }

    tl::AnyDataset inner;
    Index period;
};

/// Its epochs grow, shrink and are empty. One cannot be ordered, and another has a position that fails.
struct Fickle {
    struct Order {
        Index size() const { return info.size * ((info.epoch + 1) % 4) / 2; }
        void fill(Index position, std::span<Index> indices) const {
            for (Index& index : indices) {
                if (info.epoch == 4 && position == 9) throw std::domain_error("position 9");
                index = (position++ * 7 + info.epoch) % info.size;
            }
        }
        tl::EpochInfo info;
    };
    std::string fingerprint() const { return "fickle"; }
    Order order(tl::EpochInfo info) const { return info.epoch == 5 ? throw std::domain_error("epoch 5") : Order{info}; }
};

inline List random_indices(tl::Rng& rng, Index size) {
    List indices(1 + rng.below(2 * size));
    for (Index& index : indices) index = rng.below(size);
    return indices;
}

/// Copies a dataset's one field through a function, which rejects about one sample in `period` by its bytes and draws.
inline tl::AnyDataset picky_copy(const tl::AnyDataset& data, Index period) {
    const tl::Field field = data.schema()[0];
    const DType dtype = field.dtype;
    const Index entry_bytes = field.shape.is_variable() ? tl::detail::entry_bytes(field) : 0;
    return tl::map_rows(data, data.schema(), [=](tl::ConstRow in, tl::Row out) {
        tl::visit_dtype(dtype, [&]<class T>(T) {
            const std::span<const std::byte> stored = std::as_bytes(in.get<T>(0));
            const std::span<T> copy =
                entry_bytes > 0 ? out.resize<T>(0, std::ssize(stored) / entry_bytes) : out.get<T>(0);
            std::ranges::copy(stored, std::as_writable_bytes(copy).begin());
            const Index first_byte = stored.empty() ? 0 : static_cast<Index>(stored[0]);
            if (out.rng(first_byte).below(period) == 0) out.reject("byte " + std::to_string(first_byte));
        });
    });
}

/// Wraps a dataset of one field in others, and keeps its size.
inline tl::AnyDataset random_wrapping(tl::Rng& rng, tl::AnyDataset part, bool labels) {
    const tl::Field field = part.schema()[0];
    const Index size = part.size();
    if (rng.below(5) == 0) part = picky_copy(part, pick<Index>(rng, {2, 10, 300}));
    if (rng.below(6) == 0) part = tl::transformed(part, random_transform(rng, field, labels));
    if (rng.below(6) == 0) part = tl::select(tl::zip(generated(size, 0, "unused"), part), {field.name});
    if (rng.below(8) == 0 && part.schema()[0].shape.rank() < 4)
        part = tl::windows(tl::concat(part, tl::subset(part, {0})), {.length = 2});
    return part;
}

/// A variable field, of which some samples are empty. With `sorted`, reading it never throws, so that ByLength can.
inline tl::AnyDataset random_sequences(tl::Rng& rng, Index size, bool sorted, std::vector<tl::Transform>& transforms) {
    constexpr Index longest = 12;
    const tl::Field entry{"sequence", static_cast<DType>(rng.below(12)), pick(rng, {tl::Shape{}, tl::Shape{3}})};
    const tl::AnyDataset entries = random_values(rng, entry, size * longest, false);
    tl::AnyDataset part = sequences_from_entries(entries, random_lengths(rng, size, longest));
    if (rng.below(4) == 0) part = tl::pack(part);
    if (rng.below(4) == 0) part = tl::transformed(part, {tl::on(entry.name, tl::truncate(9), tl::scale(2))});
    if (rng.below(4) == 0 && !sorted) part = Moody{part, 20 + rng.below(400)};
    if (rng.below(3) == 0) part = picky_copy(part, pick<Index>(rng, {10, 300}));
    transforms.push_back(random_sequence_steps(rng, entry));
    return part;
}

/// It adds the steps for its fields to the options, and sometimes ByLength.
inline tl::AnyDataset random_dataset(tl::Rng& rng, tl::LoaderOptions& options) {
    std::vector<tl::Transform>& transforms = options.transforms;
    const Index size = 1 + rng.below(pick<Index>(rng, {4, 40, 150, 600}));
    std::optional<tl::AnyDataset> data;
    for (Index number = rng.below(4); number >= 0; --number) {
        const bool labels = rng.below(5) == 0;
        const tl::Field field = random_field(rng, "field" + std::to_string(number));
        const Index cut = rng.below(3) == 0 ? rng.below(size) : 0;
        tl::AnyDataset part = random_values(rng, field, size - cut, labels);
        if (cut > 0) part = tl::concat(part, random_values(rng, field, cut, labels));
        if (rng.below(8) == 0) part = tl::pack(part);
        if (rng.below(5) == 0) part = Moody{part, 20 + rng.below(400)};
        part = random_wrapping(rng, part, labels);
        if (rng.below(4) != 0) transforms.push_back(random_transform(rng, part.schema()[0], labels));
        data = data ? tl::zip(*data, part) : part;
    }
    if (rng.below(4) == 0)
        data = tl::zip(*data, tl::generate(size, {{"drawn", DType::u64, {}}},
                                           [](Index, tl::Row row) { row.get<std::uint64_t>(0)[0] = row.rng()(); }));
    if (rng.below(2) == 0) {
        if (rng.below(3) == 0) options.batching = tl::ByLength{.field = "sequence", .window = 1 + rng.below(100)};
        data = tl::zip(*data, random_sequences(rng, size, options.batching.has_value(), transforms));
    }
    return rng.below(4) == 0 ? tl::subset(*data, random_indices(rng, size)) : *data;
}

inline tl::AnySampler random_sampler(tl::Rng& rng, Index size) {
    switch (rng.below(8)) {
    case 0: return tl::Sequential{};
    case 1: return tl::BlockShuffle{1 + rng.below(20), 1 + rng.below(5)};
    case 2: return tl::Weighted{iota(size, 1), 1 + rng.below(2 * size)};
    case 3: return tl::Indices{random_indices(rng, size)};
    case 4: return Fickle{};
    case 5:
        return tl::ChunkShuffle{
            {size / 3, size / 2, size - size / 3 - size / 2}, 1 + rng.below(3), 1 + rng.below(4), 1 + rng.below(5)};
    default: return tl::Shuffle{};
    }
}

/// Changes all that a saved state lets change. Under ByLength that leaves out the batch size, which is set only once.
inline void vary(tl::Rng& rng, tl::LoaderOptions& options) {
    if (!options.batching) options.batch_size = 1 + rng.below(pick<Index>(rng, {2, 8, 8, 40, 200}));
    options.tail = pick(rng, {tl::Tail::keep, tl::Tail::keep, tl::Tail::drop, tl::Tail::pad});
    if (options.batching && options.batch_size == 1) {
        options.batch_size = 2 + rng.below(20);
        options.batching->budget = pick<Index>(rng, {0, 80, 300});
    }
    if (options.batching && options.batching->budget > 0 && options.tail == tl::Tail::pad)
        options.tail = tl::Tail::keep;
    options.shard.world = pick(rng, {1, 1, 2, 5});
    options.shard.rank = static_cast<int>(rng.below(options.shard.world));
    options.bad_samples = rng.below(4) == 0 ? tl::BadSamples::fail : tl::BadSamples::replace;
    options.workers = pick(rng, {0, 1, 1, 2, 3, 8, 64});
    options.slots = pick(rng, {1, 2, 3, 6, 6, 12, 70});
    if (rng.below(3) == 0) options.slots.reset(); // The ring then has spare slots, and makes bursts.
}

} // namespace stress
