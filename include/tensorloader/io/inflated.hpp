// Memory for data that is unpacked from a file.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <algorithm>
#include <cstdlib>

namespace tensorloader::detail {

inline constexpr Index max_inflated_bytes = Index{16} << 30;

/// It grows with the data that really comes, so a false promise of a size costs nothing. It comes from realloc, which
/// grows a large block without copying it.
class Inflated {
public:
    /// Reads until the data ends, or to `most` bytes. `reader.read(to, count)` gives fewer only at the end.
    template <class Reader> Inflated(Reader& reader, Index most) : Inflated() {
        for (Index room = 0; size_ == room && room < most;) {
            room = std::min(most, std::max(2 * room, Index{1} << 20));
            void* grown = std::realloc(bytes_, static_cast<std::size_t>(room));
            if (grown == nullptr) fail({"out of memory for ", room, " bytes. Unpack it: plain files are mapped."});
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
    Inflated() = default; // Delegating to this makes the destructor run if a read throws.

    std::byte* bytes_ = nullptr;
    Index size_ = 0;
};

} // namespace tensorloader::detail
