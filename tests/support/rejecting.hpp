// Datasets that reject some of their samples.
#pragma once

#include "support/loading.hpp"

using tl::BadSamples;

inline bool is_bad(Index index) { return index % 10 == 3; }

/// "x" is the index, and "drawn" is the row's first random number. One sample in ten is rejected.
inline tl::AnyDataset spotty(Index size) {
    return tl::generate(size, {{"x", DType::i64, {}}, {"drawn", DType::i64, {}}}, [](Index index, tl::Row row) {
        row.get<Index>("x")[0] = index;
        row.get<Index>("drawn")[0] = row.rng().below(1000000);
        if (is_bad(index)) row.reject("spot " + std::to_string(index));
    });
}

inline tl::AnyDataset rejecting(Index size, Index first_bad, Index end_bad) {
    return tl::generate(size, {{"x", DType::i64, {}}}, [=](Index index, tl::Row row) {
        row.get<Index>(0)[0] = index;
        if (index >= first_bad && index < end_bad) row.reject("it is torn");
    });
}
