// Reads a TensorProto: raw, typed, or kept in a file beside the model.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/nn/extent.hpp>
#include <tensorloader/onnx/tensor.hpp>
#include <tensorloader/onnx/wire.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::onnx::detail {

/// Each size is checked against the bytes that are there, before anything is allocated for it.
class TensorReader {
public:
    explicit TensorReader(const std::filesystem::path& file)
        : folder_(std::filesystem::absolute(file).parent_path()),
          real_folder_(std::filesystem::canonical(file).parent_path()) {}

    Tensor read(std::string_view message) {
        const Index type = integer_of(message, tensor_field::type).value_or(0);
        if (type == 0) fail({"a tensor has no type."});
        const Index width = element_bytes(type);
        if (width == 0) refuse({"the type ", type_name(type), " is not supported."});
        if (part_of(message, tensor_field::segment)) refuse({"a tensor in segments is not supported."});
        const std::vector<Index> extents = list_of<Index>(message, tensor_field::dims);
        if (extents.size() > Shape::max_rank) refuse({"a tensor has ", extents.size(), " axes, and the most is 8."});
        Tensor tensor{.name = text_of(message, tensor_field::name),
                      .shape = Shape(extents),
                      .is_float = type == element_type::f32};
        check_size(symbolic(tensor.shape));

        const Index count = tensor.shape.elements();
        const bool outside = integer_of(message, tensor_field::location).value_or(0) != 0;
        const std::optional<std::string_view> raw =
            outside ? external(message, count * width) : part_of(message, tensor_field::raw);
        if (raw) {
            if (std::ssize(*raw) != count * width)
                fail({"a tensor of ", to_string(tensor.shape), " has ", raw->size(), " bytes, not ", count * width,
                      "."});
            decode(reinterpret_cast<const std::byte*>(raw->data()), type, tensor);
        } else if (tensor.is_float) {
            tensor.floats = list_of<float>(message, tensor_field::floats);
        } else {
            tensor.integers =
                list_of<Index>(message, type == element_type::i64 ? tensor_field::int64s : tensor_field::int32s);
        }
        const Index found = std::ssize(tensor.floats) + std::ssize(tensor.integers);
        if (found != count) fail({"a tensor of ", to_string(tensor.shape), " has ", found, " values."});
        return tensor;
    }

private:
    /// Tensors may overlap in a data file until they have taken this many times its size. Without a limit, a small file
    /// could stand for any amount of memory.
    static constexpr Index max_overlap = 4;

    struct DataFile {
        explicit DataFile(const std::filesystem::path& path) : mapped(path.c_str()) {}
        MappedFile mapped;
        Index taken = 0; ///< The bytes that tensors have read so far.
    };

    /// 0 for a type that is not supported.
    static Index element_bytes(Index type) {
        switch (type) {
        case element_type::f32: return sizeof(float);
        case element_type::i32: return sizeof(std::int32_t);
        case element_type::i64: return sizeof(std::int64_t);
        case element_type::boolean: return sizeof(std::uint8_t);
        default: return 0;
        }
    }

    static Index integer_at(const std::byte* raw, Index type, Index i) {
        using tensorloader::detail::load; // Otherwise onnx::load would hide it.
        if (type == element_type::i64) return load<std::int64_t>(raw, i);
        if (type == element_type::i32) return load<std::int32_t>(raw, i);
        return load<std::uint8_t>(raw, i);
    }

    static void decode(const std::byte* raw, Index type, Tensor& tensor) {
        const Index count = tensor.shape.elements();
        if (tensor.is_float) {
            tensor.floats.resize(count);
            std::copy_n(raw, count * element_bytes(type), reinterpret_cast<std::byte*>(tensor.floats.data()));
        } else {
            for (Index i = 0; i < count; ++i) tensor.integers.push_back(integer_at(raw, type, i));
        }
    }

    /// The bytes of a tensor that is kept in a data file, which must lie in the model's folder.
    std::string_view external(std::string_view message, Index needed) {
        std::map<std::string, std::string> entries{{"offset", "0"}, {"length", join({needed})}};
        for (const std::string_view entry : list_of<std::string_view>(message, tensor_field::external))
            entries[text_of(entry, entry_field::key)] = text_of(entry, entry_field::value);
        const std::filesystem::path name = std::filesystem::path(entries["location"]).lexically_normal();
        // Links are followed. Download caches link both the model and its data into one other folder.
        const std::filesystem::path real = std::filesystem::weakly_canonical(folder_ / name);
        const auto is_in = [&](const std::filesystem::path& folder) {
            return std::mismatch(folder.begin(), folder.end(), real.begin(), real.end()).first == folder.end();
        };
        if (name.empty() || name.native().find('\0') != std::string::npos ||
            (!is_in(std::filesystem::canonical(folder_)) && !is_in(real_folder_)))
            fail({"a tensor's data is in \"", entries["location"], "\", which is outside the model's folder."});
        try {
            DataFile& file = files_.try_emplace(real, real).first->second;
            const std::string_view bytes = file.mapped.bytes();
            const Index offset = parse_size(entries["offset"]);
            const Index length = parse_size(entries["length"]);
            const Index size = std::ssize(bytes);
            if (offset > size || length > size - offset)
                fail({"it has ", size, " bytes, and a tensor needs ", length, " from ", offset, " on."});
            file.taken += length;
            if (file.taken > max_overlap * size) fail({"its tensors overlap."});
            return bytes.substr(offset, length);
        } catch (...) {
            fail_within({"its data file ", name.string()});
        }
    }

    static Index parse_size(const std::string& text) {
        Index number = -1;
        const char* end = text.data() + text.size();
        if (std::from_chars(text.data(), end, number).ptr != end || number < 0)
            fail({"\"", text, "\" is not an offset or a length."});
        return number;
    }

    std::filesystem::path folder_;      ///< The one that the model's path names.
    std::filesystem::path real_folder_; ///< The one that the model is in, once links are followed.
    std::map<std::filesystem::path, DataFile> files_;
};

} // namespace tensorloader::onnx::detail
