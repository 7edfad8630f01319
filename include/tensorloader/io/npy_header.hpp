// The header of a .npy file: a magic string, a version, a length, and a Python dictionary as text.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/io/other_format.hpp>

#include <bit>
#include <charconv>
#include <utility>

namespace tensorloader::detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
    static constexpr Index max_length = 1 << 20;

    DType dtype = DType::u8;
    std::endian order = std::endian::native;
    bool fortran = false;
    Shape shape{};
    Index length = 0;     ///< Of the header itself.
    std::string layout{}; ///< The caller's, since files have none.

    Index bytes() const { return shape.elements() * size_of(dtype); }
    Field field(const std::string& name) const { return {name, dtype, without_first_axis(shape), layout}; }

    /// Whether the elements lie in another order than C's.
    bool is_transposed() const {
        return fortran && bytes() > 0 && std::count_if(shape.begin(), shape.end(), [](Index n) { return n > 1; }) > 1;
    }

    /// The whole file has `found` bytes.
    void require_length(Index found) const {
        if (found - length == bytes()) return;
        fail({"the header promises ", to_string(dtype), " ", to_string(shape), " in ", bytes(), " bytes, but ",
              found - length, " follow it. ",
              found - length < bytes() ? "Copy or save it again." : "Save one array to a file."});
    }
};

/// "f4" and so on, or nothing for bf16, which NumPy lacks.
inline std::string npy_code(DType type) {
    return type == DType::bf16 ? "" : join({to_string(type).substr(0, 1), size_of(type)});
}

class NpyHeaderParser {
public:
    /// `start` has the whole header, unless the file is shorter.
    static NpyHeader parse(std::string_view start) {
        if (start.starts_with("PK\3\4")) fail({"it is a zip archive. Open an .npz file with open_npz."});
        if (start.starts_with("\x80")) fail({"it is a Python pickle. Save the array with numpy.save."});
        if (!npy_magic.starts_with(start.substr(0, npy_magic.size())))
            fail({"this is not a .npy file: ", other_format(start, "it does not start with NumPy's magic string.")});
        const auto require = [&](Index bytes) {
            if (std::ssize(start) < bytes)
                fail({"it ends inside its header, after ", start.size(), " bytes. Copy or save it again."});
        };
        const auto byte = [&](Index at) -> Index { return require(at + 1), static_cast<unsigned char>(start[at]); };
        if (byte(6) < 1 || byte(6) > 3 || byte(7) != 0)
            fail({"its format version is ", byte(6), ".", byte(7), ", not 1.0, 2.0 or 3.0."});
        const Index text_start = byte(6) == 1 ? 10 : 12;
        Index text_length = 0;
        for (Index at = text_start - 1; at >= 8; --at) text_length = text_length << 8 | byte(at);
        if (text_start + text_length > NpyHeader::max_length)
            fail({"its header has ", text_length, " bytes, over the limit of 1 MiB."});
        require(text_start + text_length);
        NpyHeaderParser parser(start.substr(text_start, text_length));
        parser.read_dictionary();
        parser.header_.length = text_start + text_length;
        return parser.header_;
    }

private:
    explicit NpyHeaderParser(std::string_view text) : rest_(text) {}

    void read_dictionary() {
        bool has_type = false, has_order = false, has_shape = false;
        expect("{");
        while (!take("}")) {
            const std::string_view key = quoted();
            expect(":");
            if (key == "descr" && !std::exchange(has_type, true))
                read_type();
            else if (key == "fortran_order" && !std::exchange(has_order, true))
                read_order();
            else if (key == "shape" && !std::exchange(has_shape, true))
                read_shape();
            else
                fail({"its header is damaged: it has an unknown key, or one key twice."});
            if (!take(",") && !rest_.starts_with("}")) expect(",");
        }
        if (!has_type || !has_order || !has_shape)
            fail({"its header is damaged: it lacks descr, fortran_order or shape."});
        take("");
        if (!rest_.empty()) fail({"its header is damaged: text follows the dictionary."});
        check_shape();
    }

    void read_type() {
        if (take("[") || take("(") || take("{"))
            fail({"it is a structured array. Save each of its fields as an array of its own."});
        std::string_view code = quoted();
        if (code.starts_with('<')) header_.order = std::endian::little;
        if (code.starts_with('>')) header_.order = std::endian::big;
        if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
        if (code == "b1" || code == "?") code = "u1";
        for (int i = 0; i <= static_cast<int>(DType::f64); ++i)
            if (header_.dtype = static_cast<DType>(i); !code.empty() && code == npy_code(header_.dtype)) return;
        switch (code.empty() ? '\0' : code[0]) {
        case 'O': fail({"it is an object array, which is a pickle. Save an array of numbers with one shape."});
        case 'S':
        case 'U': fail({"it is a string array. Save a number for each string."});
        case 'V': fail({"it is a structured or void array. Save it with astype, as numbers."});
        case 'c': fail({"it is a complex array. Save the real and imaginary parts along an axis."});
        case 'm':
        case 'M': fail({"it is a datetime or timedelta array. Save it with astype(\"int64\")."});
        default: fail({"its element type is \"", code.substr(0, 20), "\". Use integers or floats of up to 64 bits."});
        }
    }

    void read_order() {
        header_.fortran = take("True");
        if (!header_.fortran) expect("False");
    }

    void read_shape() {
        expect("(");
        while (!take(")")) {
            Index extent = -1;
            const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent).ptr;
            if (extent < 0) fail({"its header is damaged: an extent is not a whole number from 0 to 2^63 - 1."});
            rest_.remove_prefix(end - rest_.data());
            header_.shape = with_last_axis(header_.shape, extent);
            take("L"); // Python 2 wrote this.
            if (!take(",") && !rest_.starts_with(")")) expect(",");
        }
    }

    void check_shape() const {
        const Shape& shape = header_.shape;
        if (shape.rank() == 0) fail({"it holds a scalar, which has no samples."});
        double bytes = static_cast<double>(size_of(header_.dtype));
        for (const Index extent : shape) bytes *= static_cast<double>(extent);
        if (bytes > 0x1p62)
            fail({"the header promises the shape ", to_string(shape), ", more than any file can hold."});
        if (bytes == 0 && shape[0] != 0)
            fail({"the header promises the shape ", to_string(shape), ", whose samples are empty."});
    }

    /// Passes over spaces, and then over `token` if it is next.
    bool take(std::string_view token) {
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
        const bool found = rest_.starts_with(token);
        if (found) rest_.remove_prefix(token.size());
        return found;
    }

    void expect(std::string_view token) {
        if (!take(token)) fail({"its header is damaged: ", token, " is missing."});
    }

    std::string_view quoted() {
        const char* quote = take("\"") ? "\"" : (expect("'"), "'");
        const std::string_view text = rest_.substr(0, rest_.find(quote));
        rest_.remove_prefix(text.size());
        expect(quote);
        return text;
    }

    std::string_view rest_;
    NpyHeader header_;
};

/// Of version 1.0, in C's order and this machine's byte order.
inline std::string format_npy_header(DType type, const Shape& shape) {
    std::string extents;
    for (const Index extent : shape) extents += join({extents.empty() ? "" : ", ", extent});
    const char* order = size_of(type) == 1 ? "|" : std::endian::native == std::endian::little ? "<" : ">";
    std::string text = join({"{'descr': '", order, npy_code(type), "', 'fortran_order': False, 'shape': (", extents,
                             shape.rank() == 1 ? "," : "", "), }"});
    text.resize(round_up(10 + std::ssize(text) + 1, 64) - 10, ' ');
    text.back() = '\n';
    return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
           static_cast<char>(text.size() / 256) + text;
}

} // namespace tensorloader::detail
