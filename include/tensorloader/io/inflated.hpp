// Memory for data that is unpacked from a file.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>

namespace tensorloader::detail {

/// The most that a reader unpacks or rearranges into memory.
inline constexpr Index max_inflated_bytes = Index{16} << 30;

/// Deflate packs at most this many bytes into one.
inline constexpr Index max_deflate_ratio = 1032;

/// Holds all that a reader gives. It grows with the data that really comes, so a false promise of a size costs nothing.
/// The memory comes from realloc, which grows a large block without copying it.
class Inflated {
public:
    /// Reads until the data ends, or to `most` bytes. `reader.read(to, count)` gives fewer only at the end.
    template <class Reader> Inflated(Reader& reader, Index most) : Inflated() {
        Index room = 0;
        while (size_ == room && room < most) {
            room = std::min(most, std::max(2 * room, Index{first_room}));
            void* grown = std::realloc(bytes_, static_cast<std::size_t>(room));
            if (grown == nullptr)
                fail_in_machine({"out of memory for ", room, " bytes. Unpack it: plain files are mapped."});
            bytes_ = static_cast<std::byte*>(grown);
            size_ += reader.read(bytes_ + size_, room - size_);
        }
    }
    Inflated(const Inflated&) = delete;
    Inflated& operator=(const Inflated&) = delete;
    ~Inflated() { std::free(bytes_); }

    std::byte* data() const { return bytes_; }
    Index size() const { return size_; }
    std::string_view text() const { return {reinterpret_cast<const char*>(bytes_), static_cast<std::size_t>(size_)}; }

private:
    static constexpr Index first_room = 1 << 20;

    Inflated() = default; // Delegating to this makes the destructor run if a read throws.

    std::byte* bytes_ = nullptr;
    Index size_ = 0;
};

} // namespace tensorloader::detail
