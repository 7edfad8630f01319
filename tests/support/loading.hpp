// Datasets whose values are their own indices, and ways to read batches on any architecture.
#pragma once

#include "support/check.hpp"

#include <tensorloader/tensorloader.hpp>

#include <cstring>

using tl::DataLoader;
using tl::DType;

/// The i64 field "x", in memory.
inline tl::AnyDataset counting(Index size, Index first = 0, const char* name = "x") {
    return tl::array(iota(size, first), {size}, name);
}

/// The same values, through `read`.
inline tl::AnyDataset generated(Index size, Index first = 0, const char* name = "x") {
    return tl::generate(size, {{name, DType::i64, {}}},
                        [first](Index i, tl::Row row) { row.get<Index>(0)[0] = first + i; });
}

template <class T, class Arch> std::vector<T> values(const tl::Batch<Arch>& batch, std::string_view name = "x") {
    if constexpr (requires { batch.to_host(); }) {
        return values<T>(batch.to_host(), name);
    } else {
        const tl::TensorView<T> view = batch.template get<T>(name);
        return {view.begin(), view.end()};
    }
}

template <class Arch> List xs(const tl::Batch<Arch>& batch) { return values<Index>(batch); }

template <class Loader> List one_epoch(Loader&& loader, std::string_view name = "x") {
    List all;
    for (auto& batch : loader) all = std::move(all) + values<Index>(batch, name);
    return all;
}

/// Every field's bytes, end to end, with the offsets of the variable ones.
template <class Arch> std::vector<std::uint8_t> bytes(const tl::Batch<Arch>& batch) {
    if constexpr (requires { batch.to_host(); }) {
        return bytes(batch.to_host());
    } else {
        std::vector<std::uint8_t> all;
        for (const tl::Field& field : batch.schema())
            tl::visit_dtype(field.dtype, [&]<class T>(T) {
                const tl::TensorView<T> view = batch.template get<T>(field.name);
                const auto* first = reinterpret_cast<const std::uint8_t*>(view.data());
                all.insert(all.end(), first, first + view.size() * sizeof(T));
                if (!field.shape.is_variable()) return;
                for (const std::int32_t offset : batch.offsets(field.name)) {
                    const auto* offset_bytes = reinterpret_cast<const std::uint8_t*>(&offset);
                    all.insert(all.end(), offset_bytes, offset_bytes + sizeof offset);
                }
            });
        return all;
    }
}
