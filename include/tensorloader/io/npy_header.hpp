// The header of a .npy file: a magic string, a version, a length, and a Python dictionary as text.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <bit>
#include <string>

namespace tensorloader::detail {

struct NpyHeader {
    static constexpr Index max_length = 1 << 20;

    // The magic string is followed by two bytes of version, the text's length in little-endian order, and the text.
    // The length takes two bytes in version 1, and four in the later ones.
    static constexpr Index version_at = 6;
    static constexpr Index text_length_at = 8;
    static constexpr Index text_at_in_version_1 = 10;
    static constexpr Index text_at_in_later_versions = 12;

    DType dtype = DType::u8;
    std::endian order = std::endian::native;
    bool fortran = false;
    Shape shape{};
    Index length = 0;     ///< The bytes of the header itself.
    std::string layout{}; ///< The caller sets it, since files have none.

    Index bytes() const { return shape.elements() * size_of(dtype); }
    Field field(const std::string& name) const { return {name, dtype, without_first_axis(shape), layout}; }

    /// Whether the elements lie in another order than C's.
    bool is_transposed() const {
        const auto long_axes = std::count_if(shape.begin(), shape.end(), [](Index extent) { return extent > 1; });
        return fortran && bytes() > 0 && long_axes > 1;
    }

    /// Throws unless `found`, the length of the whole file, is what the header promises.
    void require_length(Index found) const {
        if (found - length == bytes()) return;
        fail({"the header promises ", to_string(dtype), " ", to_string(shape), " in ", bytes(), " bytes, but ",
              found - length, " follow it. ",
              found - length < bytes() ? "Copy or save it again." : "Save one array to a file."});
    }
};

/// Returns NumPy's code for a type, such as "f4". It is empty for bf16, which NumPy lacks.
inline std::string npy_code(DType type) {
    return type == DType::bf16 ? "" : join({to_string(type).substr(0, 1), size_of(type)});
}

inline const char* npy_order_mark(DType type) {
    if (size_of(type) == 1) return "|";
    return std::endian::native == std::endian::little ? "<" : ">";
}

/// Returns a header of version 1.0, for elements in C's order and this machine's byte order.
inline std::string format_npy_header(DType type, const Shape& shape) {
    std::string extents;
    for (const Index extent : shape) extents += join({extents.empty() ? "" : ", ", extent});
    if (shape.rank() == 1) extents += ','; // Python writes a tuple of one so.
    std::string text = join({"{'descr': '", npy_order_mark(type), npy_code(type),
                             "', 'fortran_order': False, 'shape': (", extents, "), }"});

    // Spaces and a line end pad the header, so that the elements are aligned.
    constexpr Index alignment = 64;
    constexpr Index text_at = NpyHeader::text_at_in_version_1;
    text.resize(round_up(text_at + std::ssize(text) + 1, alignment) - text_at, ' ');
    text.back() = '\n';

    const std::string version{'\1', '\0'};
    const std::string text_length{static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)};
    return std::string(npy_magic) + version + text_length + text;
}

} // namespace tensorloader::detail
