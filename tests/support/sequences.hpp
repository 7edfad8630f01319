// Variable fields whose values name their sample and their place, and ways to read them on any architecture.
#pragma once

#include "support/loading.hpp"

#include <cstdint>
#include <vector>

using Tokens = std::vector<std::int32_t>;

/// Sample s has the tokens s * 1000 + 1, s * 1000 + 2, and so on, so none is 0.
inline Tokens tokens_of(Index sample, Index length) {
    Tokens tokens(length);
    std::iota(tokens.begin(), tokens.end(), static_cast<std::int32_t>(sample * 1000 + 1));
    return tokens;
}

/// The variable i32 field "tokens", in memory.
inline tl::AnyDataset sequences(const List& lengths, const char* name = "tokens") {
    Tokens all;
    List offsets{0};
    for (Index sample = 0; sample < std::ssize(lengths); ++sample) {
        for (const std::int32_t token : tokens_of(sample, lengths[sample])) all.push_back(token);
        offsets.push_back(std::ssize(all));
    }
    return tl::ragged(std::move(all), std::move(offsets), name);
}

/// The same values, through `resize`.
inline tl::AnyDataset generated_sequences(const List& lengths, const char* name = "tokens") {
    return tl::generate(std::ssize(lengths), {{name, DType::i32, {tl::variable}}}, [lengths](Index i, tl::Row row) {
        const Tokens tokens = tokens_of(i, lengths[i]);
        std::copy(tokens.begin(), tokens.end(), row.resize<std::int32_t>(0, lengths[i]).begin());
    });
}

/// Some are 0.
inline List random_lengths(tl::Rng& rng, Index count, Index longest) {
    List lengths(count);
    for (Index& length : lengths) length = rng.below(5) == 0 ? 0 : 1 + rng.below(longest);
    return lengths;
}

template <class Arch> tl::Batch<> on_host(const tl::Batch<Arch>& batch) {
    if constexpr (requires { batch.to_host(); })
        return batch.to_host();
    else
        return tl::Batch<>(detail_lease(batch).second_lease());
}

inline List as_list(tl::TensorView<std::int32_t> view) { return {view.begin(), view.end()}; }

/// Each row of a field that is not padded, as its offsets cut it.
template <class Arch> std::vector<Tokens> rows_of(const tl::Batch<Arch>& given, std::string_view name = "tokens") {
    const tl::Batch<> batch = on_host(given);
    const Tokens all = values<std::int32_t>(batch, name);
    const List offsets = as_list(batch.offsets(name));
    REQUIRE(offsets.back() == std::ssize(all));
    std::vector<Tokens> rows;
    for (Index row = 0; row < batch.size(); ++row)
        rows.emplace_back(all.begin() + offsets[row], all.begin() + offsets[row + 1]);
    return rows;
}

/// Every sample of such a field.
template <class Arch = tl::Cpu>
std::vector<Tokens> samples_of(const tl::AnyDataset& data, std::string_view name = "tokens") {
    std::vector<Tokens> samples;
    for (auto& batch : DataLoader(data, {.batch_size = 3}, Arch{}))
        for (Tokens& row : rows_of(batch, name)) samples.push_back(std::move(row));
    return samples;
}

inline std::vector<Tokens> expected_samples(const List& lengths, const List& chosen) {
    std::vector<Tokens> samples;
    for (const Index sample : chosen) samples.push_back(tokens_of(sample, lengths[sample]));
    return samples;
}

/// A variable field whose entries are the samples of `entries`, of which there must be enough.
inline tl::AnyDataset sequences_from_entries(const tl::AnyDataset& entries, const List& lengths) {
    const tl::Field entry = entries.schema()[0];
    List offsets{0};
    for (const Index length : lengths) offsets.push_back(offsets.back() + length);
    return tl::visit_dtype(entry.dtype, [&]<class T>(T) {
        std::vector<T> all = tl::column<T>(entries, entry.name);
        all.resize(offsets.back() * entry.shape.elements());
        return tl::ragged(std::move(all), std::move(offsets), entry.name, entry.shape);
    });
}

/// Steps that any variable field whose entries have this shape takes, in a random order.
inline tl::Transform random_sequence_steps(tl::Rng& rng, const tl::Field& entry) {
    tl::Transform transform{entry.name};
    const auto add_value_steps = [&] {
        for (Index left = rng.below(3); left > 0; --left) {
            const Index kind = rng.below(3);
            const Index columns = entry.shape.rank() == 1 ? entry.shape[0] : 1;
            if (kind == 0) transform.steps.push_back(tl::cast(static_cast<DType>(rng.below(12))));
            if (kind == 1) transform.steps.push_back(tl::scale(0.3));
            if (kind == 2) transform.steps.push_back(tl::normalize(iota(columns), 3));
        }
    };
    add_value_steps();
    if (rng.below(2) == 0) transform.steps.push_back(tl::truncate(1 + rng.below(30)));
    add_value_steps();
    if (rng.below(3) == 0) return transform;
    transform.steps.push_back(tl::pad({.length = rng.below(3) == 0 ? 70 : 0,
                                       .value = rng.below(2) * 7,
                                       .multiple = 1 + rng.below(4),
                                       .left = rng.below(2) == 0,
                                       .mask = rng.below(2) == 0 ? entry.name + "_mask" : ""}));
    add_value_steps();
    return transform;
}
