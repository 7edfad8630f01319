// Defines the entry points of npy.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/core/system/replacement.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/dataset/with_origin.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/file_hashes.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npy_array.hpp>
#include <tensorloader/io/npy_header_parser.hpp>
#include <tensorloader/loader/field_pass.hpp>

#include <cstddef>
#include <filesystem>
#include <string>

namespace tensorloader {
namespace detail {

TENSORLOADER_ENTRY void write_npy(const AnyDataset& data, const std::string& field,
                                  const std::filesystem::path& path) try {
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
} catch (...) {
    rethrow_as_error(path.c_str());
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_npy(const std::filesystem::path& path, const std::string& field,
                                       const std::string& layout) try {
    const detail::OpenFile file(path.c_str());
    detail::NpyHeader header = detail::read_npy_header(file);
    header.layout = layout;
    if (header.is_transposed())
        return detail::with_origin(detail::read_transposed_npy(header, field, file),
                                   {.files = detail::hashes_of(file)});
    const Schema schema(1, header.field(field));
    const AnyDataset mapped = detail::make_dataset<detail::MappedRecords>(file, header.length, header.shape[0], schema,
                                                                          detail::record_offsets(schema));
    return detail::stored_in(header.order, mapped);
} catch (const Error&) {
    detail::fail_nested({path.string()});
} catch (...) {
    detail::rethrow_as_error(path.c_str());
}

} // namespace tensorloader
