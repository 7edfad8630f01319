// A file's bytes, copied into memory. A mapping would save the copy, but it kills the process if the file is cut
// meanwhile, as `cp` cuts the file that it writes over.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/loader/team.hpp>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace tensorloader::detail::csv {

/// Returns how many bytes it read from `offset` on, or -1 if the file cannot be opened.
inline Index read_piece(const std::filesystem::path& path, Index offset, char* to, Index count) noexcept try {
    std::ifstream file(path, std::ios::binary);
    if (!file) return -1;
    file.seekg(offset).read(to, count);
    return file.gcount();
} catch (...) {
    return -1;
}

[[noreturn]] inline void fail_as_changed() {
    fail({"it changed while it was read. Open it again once it is complete."});
}

/// Its errors leave it to the caller to name the file.
class FileCopy {
public:
    FileCopy(const std::filesystem::path& path, const OpenFile& file, Team& team) : size_(file.size()), memory_(size_) {
        char* bytes = reinterpret_cast<char*>(memory_.data());
        if (size_ > piece_bytes && team.size() > 1 && read_side_by_side(path, bytes, team)) return;
        if (file.read(bytes) != size_) fail_as_changed();
    }

    std::string_view bytes() const {
        return {reinterpret_cast<const char*>(memory_.data()), static_cast<std::size_t>(size_)};
    }

private:
    static constexpr Index piece_bytes = 4 << 20;

    /// Each thread needs a descriptor of its own. Returns whether all of the file was read.
    bool read_side_by_side(const std::filesystem::path& path, char* bytes, Team& team) const {
        std::atomic<bool> is_whole = true;
        team.for_pieces(size_, piece_bytes, [&](Index first, Index count) {
            if (read_piece(path, first, bytes + first, count) != count) is_whole = false;
        });
        return is_whole;
    }

    Index size_;
    HostMemory memory_;
};

} // namespace tensorloader::detail::csv
