// Making small files, and reading datasets whole.
#pragma once

#include "support/loading.hpp"
#include "support/scratch_folder.hpp"

#include <zlib.h>

using Doubles = std::vector<double>;

inline std::string gzipped(const std::string& bytes) {
    const ScratchFolder folder;
    gzFile file = gzopen((folder.path / "z").c_str(), "wb");
    gzfwrite(bytes.data(), 1, bytes.size(), file);
    gzclose(file);
    return folder.read("z");
}

template <class T> std::string raw(const std::vector<T>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline Doubles as_doubles(const tl::AnyDataset& data, const char* name = "x") {
    return values<double>(
        DataLoader(
            data,
            {.batch_size = data.size(), .transforms = {tl::on(name, tl::cast(DType::f64))}, .workers = 0, .slots = 1})
            .next(),
        name);
}

inline Doubles count_to(Index count) {
    const List all = iota(count);
    return {all.begin(), all.end()};
}

inline bool is_in_memory(const tl::AnyDataset& data) { return static_cast<bool>(detail_body(data)->in_memory(0)); }
