// Reads the header of a .npy file.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/npy_header.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/promised_shape.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

namespace tensorloader::detail {

/// Reads only the Python that NumPy writes: `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }`.
class NpyHeaderParser {
public:
    /// `start` has the whole header, unless the file is shorter.
    static NpyHeader parse(std::string_view start) {
        check_magic(start);
        const auto require = [&](Index bytes) {
            if (std::ssize(start) < bytes)
                fail({"it ends inside its header, after ", start.size(), " bytes. Copy or save it again."});
        };
        const auto byte = [&](Index at) -> Index {
            require(at + 1);
            return static_cast<unsigned char>(start[at]);
        };
        const Index major_version = byte(NpyHeader::version_at);
        const Index minor_version = byte(NpyHeader::version_at + 1);
        if (major_version < 1 || major_version > 3 || minor_version != 0)
            fail({"its format version is ", major_version, ".", minor_version, ", not 1.0, 2.0 or 3.0."});
        const Index text_start =
            major_version == 1 ? NpyHeader::text_at_in_version_1 : NpyHeader::text_at_in_later_versions;
        Index text_length = 0;
        for (Index at = text_start - 1; at >= NpyHeader::text_length_at; --at)
            text_length = text_length << 8 | byte(at);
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

    static void check_magic(std::string_view start) {
        if (is_zip(start)) fail({"it is a zip archive. Open an .npz file with open_npz."});
        if (start.starts_with("\x80")) fail({"it is a Python pickle. Save the array with numpy.save."});
        if (!npy_magic.starts_with(start.substr(0, npy_magic.size())))
            fail({"this is not a .npy file: ", other_format(start, "it does not start with NumPy's magic string.")});
    }

    void read_dictionary() {
        bool has_type = false;
        bool has_order = false;
        bool has_shape = false;
        expect("{");
        while (!take("}")) {
            const std::string_view key = quoted();
            expect(":");
            if (key == "descr" && !has_type) {
                has_type = true;
                read_type();
            } else if (key == "fortran_order" && !has_order) {
                has_order = true;
                read_order();
            } else if (key == "shape" && !has_shape) {
                has_shape = true;
                read_shape();
            } else {
                fail({"its header is damaged: it has an unknown key, or one key twice."});
            }
            end_item("}");
        }
        if (!has_type || !has_order || !has_shape)
            fail({"its header is damaged: it lacks descr, fortran_order or shape."});
        skip_spaces();
        if (!rest_.empty()) fail({"its header is damaged: text follows the dictionary."});
        if (header_.shape.rank() == 0) fail({"it holds a scalar, which has no samples."});
        check_promised_shape(header_.dtype, header_.shape);
    }

    void read_type() {
        if (take("[") || take("(") || take("{"))
            fail({"it is a structured array. Save each of its fields as an array of its own."});
        std::string_view code = quoted();
        if (code.starts_with('<')) header_.order = std::endian::little;
        if (code.starts_with('>')) header_.order = std::endian::big;
        if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
        if (code == "b1" || code == "?") code = "u1"; // A bool is a byte of 0 or 1.
        for (int i = 0; i <= static_cast<int>(DType::f64); ++i) {
            header_.dtype = static_cast<DType>(i);
            if (!code.empty() && code == npy_code(header_.dtype)) return;
        }
        refuse_type(code);
    }

    [[noreturn]] static void refuse_type(std::string_view code) {
        constexpr std::size_t max_shown = 20;
        switch (code.empty() ? '\0' : code[0]) {
        case 'O': fail({"it is an object array, which is a pickle. Save an array of numbers with one shape."});
        case 'S':
        case 'U': fail({"it is a string array. Save a number for each string."});
        case 'V': fail({"it is a structured or void array. Save it with astype, as numbers."});
        case 'c': fail({"it is a complex array. Save the real and imaginary parts along an axis."});
        case 'm':
        case 'M': fail({"it is a datetime or timedelta array. Save it with astype(\"int64\")."});
        default:
            fail({"its element type is \"", code.substr(0, max_shown), "\". Use integers or floats of up to 64 bits."});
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
            end_item(")");
        }
    }

    /// Passes over the comma after an item. The last item before `closing` needs none.
    void end_item(std::string_view closing) {
        if (!take(",") && !rest_.starts_with(closing)) expect(",");
    }

    void skip_spaces() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n"))); }

    /// Passes over spaces, and then over `token` if it is next.
    bool take(std::string_view token) {
        skip_spaces();
        const bool found = rest_.starts_with(token);
        if (found) rest_.remove_prefix(token.size());
        return found;
    }

    void expect(std::string_view token) {
        if (!take(token)) fail({"its header is damaged: ", token, " is missing."});
    }

    /// Passes over a string in either kind of quotes, and returns what is between them.
    std::string_view quoted() {
        const bool has_double_quotes = take("\"");
        if (!has_double_quotes) expect("'");
        const char* quote = has_double_quotes ? "\"" : "'";
        const std::string_view text = rest_.substr(0, rest_.find(quote));
        rest_.remove_prefix(text.size());
        expect(quote);
        return text;
    }

    std::string_view rest_;
    NpyHeader header_;
};

/// Reads a file's header, and checks it against the file's length.
inline NpyHeader read_npy_header(const OpenFile& file) {
    constexpr Index usual_bytes = 4096;
    std::string start = file.read_part(0, usual_bytes);
    // In version 1, the text's length has two bytes. If the high one is zero, as is usual, the whole header has been
    // read.
    const bool is_short = std::ssize(start) < usual_bytes ||
                          (start[NpyHeader::version_at] == 1 && start[NpyHeader::text_length_at + 1] == 0);
    if (!is_short) start = file.read_part(0, NpyHeader::max_length);
    NpyHeader header = NpyHeaderParser::parse(start);
    header.require_length(file.size());
    return header;
}

} // namespace tensorloader::detail
