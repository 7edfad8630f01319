#include "fatbinary.hpp"

#include "fault.hpp"

#include <fatbinary_section.h>

#include <cstdint>
#include <cstring>

namespace ptx {
namespace {

// NVIDIA documents only the wrapper. These two layouts are those of the files that nvcc 13 writes.
struct ArchiveHeader {
    std::uint32_t magic;
    std::uint16_t version;
    std::uint16_t header_bytes;
    std::uint64_t content_bytes;
};

struct EntryHeader {
    std::uint16_t kind;
    std::uint16_t version;
    std::uint32_t header_bytes;
    std::uint64_t content_bytes;
    std::uint32_t compressed_bytes; ///< It is 0 if the content is not compressed.
};

constexpr std::uint32_t archive_magic = 0xba55ed50;
constexpr std::uint16_t ptx_kind = 1;

template <class Header> Header header_at(const char* place) {
    Header header{};
    std::memcpy(&header, place, sizeof header);
    return header;
}

} // namespace

std::string_view find_ptx(const void* wrapper) {
    const auto& wrapped = *static_cast<const __fatBinC_Wrapper_t*>(wrapper);
    if (wrapped.magic != FATBINC_MAGIC || wrapped.version != FATBINC_VERSION)
        throw Fault("its fatbinary has an unknown wrapper. Compile without -rdc");

    const auto* start = reinterpret_cast<const char*>(wrapped.data);
    const auto archive = header_at<ArchiveHeader>(start);
    if (archive.magic != archive_magic) throw Fault("its fatbinary has an unknown format");

    const char* place = start + archive.header_bytes;
    const char* end = place + archive.content_bytes;
    while (place < end) {
        const auto entry = header_at<EntryHeader>(place);
        const char* content = place + entry.header_bytes;
        if (entry.kind == ptx_kind) {
            if (entry.compressed_bytes != 0) throw Fault("its PTX is compressed. Give nvcc --no-compress");
            return {content, strnlen(content, entry.content_bytes)};
        }
        place = content + entry.content_bytes;
    }
    throw Fault("its object file has no PTX. Give nvcc a virtual architecture, such as -code=compute_80");
}

} // namespace ptx
