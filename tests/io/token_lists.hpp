// Tokens of any type, as the bytes of a file and as the samples that a reader gives.
#pragma once

#include "support/files.hpp"
#include "support/sequences.hpp"

using Samples = std::vector<Tokens>;

template <class T> std::string stored_as(const Samples& samples) {
    std::vector<T> all;
    for (const Tokens& sample : samples) all.insert(all.end(), sample.begin(), sample.end());
    return raw(all);
}

inline Samples read_samples(const tl::AnyDataset& data) {
    Samples samples;
    const tl::LoaderOptions options{
        .batch_size = 50, .transforms = {tl::on("tokens", tl::cast(DType::i32))}, .workers = 0};
    for (auto& batch : DataLoader(data, options))
        for (Tokens& row : rows_of(batch)) samples.push_back(std::move(row));
    return samples;
}
