// Defines the entry points of npy.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/core/system/replacement.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npy_array.hpp>
#include <tensorloader/io/npy_header_parser.hpp>
#include <tensorloader/loader/field_pass.hpp>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

namespace tensorloader {
namespace detail {

TENSORLOADER_ENTRY void write_npy(const AnyDataset& data, const std::string& field, const std::filesystem::path& path) {
    const FieldPass pass(data, field, "save_npy");
    if (pass.field().dtype == DType::bf16)
        fail({"save_npy: ", describe(pass.field()), " cannot be saved, because NumPy has no bf16."});
    Replacement file(path);
    file.write(format_npy_header(pass.field().dtype, with_first_axis(pass.size(), pass.field().shape)));
    const Index row_bytes = bytes_of(pass.field());
    pass.run([&](const std::byte* rows, Index count) {
        file.write({reinterpret_cast<const char*>(rows), static_cast<std::size_t>(count * row_bytes)});
    });
    file.commit();
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_npy(const std::filesystem::path& path, const std::string& field,
                                       const std::string& layout) try {
    const auto file = std::make_shared<const detail::MappedFile>(path.c_str());
    detail::NpyHeader header = detail::NpyHeaderParser::parse(file->bytes());
    header.layout = layout;
    header.require_length(std::ssize(file->bytes()));
    if (header.is_transposed()) return detail::transposed_npy(header, field, file->bytes().data() + header.length);
    const Schema schema(1, header.field(field));
    const AnyDataset mapped = detail::make_dataset<detail::MappedRecords>(file, header.length, header.shape[0], schema,
                                                                          detail::record_offsets(schema));
    return detail::stored_in(header.order, mapped);
} catch (const Error&) {
    detail::fail_nested({path.string()});
}

} // namespace tensorloader
