// Defines the entry point of documents.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/document_bounds.hpp>
#include <tensorloader/io/documents.hpp>
#include <tensorloader/io/file_hashes.hpp>
#include <tensorloader/io/find_token.hpp>
#include <tensorloader/io/mapped_tokens.hpp>
#include <tensorloader/io/record_files.hpp>
#include <tensorloader/io/token_file.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <span>
#include <utility>

namespace tensorloader {
namespace detail {

class MappedDocuments final : public DatasetBody {
public:
    MappedDocuments(const OpenFile& file, const TokenFile& tokens, DocumentBounds bounds)
        : DatasetBody(bounds.size(), {tokens_field(tokens.dtype)}, origin_of(file, tokens, bounds.size())),
          tokens_(file, tokens.start, tokens.dtype, tokens.order), bounds_(std::move(bounds)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        if (!rows.wants(0)) return;
        for (std::size_t k = 0; k < indices.size(); ++k)
            rows.sequence(0, k) =
                tokens_.sequence(bounds_.start(indices[k]), bounds_.length(indices[k]), *rows.context);
    }

    void advise(const PagingHint& hint) const override {
        if (hint.wants(0))
            tokens_.advise(bounds_.start(hint.first), bounds_.start(hint.first + hint.count), hint.advice);
    }

private:
    static Origin origin_of(const OpenFile& file, const TokenFile& tokens, Index documents) {
        const auto bytes = static_cast<double>(file.size() - tokens.start);
        return {.files = hashes_of(file),
                .stored_row_bytes = bytes / static_cast<double>(std::max<Index>(documents, 1))};
    }

    MappedTokens tokens_;
    DocumentBounds bounds_;
};

inline FilePart map_documents(const OpenFile& file, const TokenFile& tokens, const DocumentOptions& options) {
    const bool marks_ends = options.end_token.has_value();
    const Index id = marks_ends ? *options.end_token : *options.start_token;
    const char* option = marks_ends ? "end_token" : "start_token";
    const Index count = (file.size() - tokens.start) / size_of(tokens.dtype);

    DocumentBounds bounds;
    bool is_found = false;
    find_token(file, tokens, id, option, [&](Index place) {
        bounds.end_document(marks_ends ? place + 1 : place);
        is_found = true;
    });
    bounds.end_document(count);
    bounds.shrink_to_fit();

    FilePart part{make_dataset<MappedDocuments>(file, tokens, std::move(bounds)), tokens.doubt};
    if (!is_found && count > 0 && !options.raw && part.doubt.empty())
        part.doubt = join({"none of its ", count, " tokens is ", id, ", so it is one document. Check ", option,
                           " and dtype. If that is right, give raw = true, with the file's dtype and skip."});
    return part;
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_documents(const PathList& files, const DocumentOptions& options) try {
    if (options.end_token.has_value() == options.start_token.has_value())
        detail::fail({"open_documents: give either end_token or start_token, the id that marks each document. If "
                      "documents have both, give end_token."});
    detail::check_token_type(options.dtype, "open_documents");

    const TokenOptions stored{.dtype = options.dtype, .skip = options.skip, .raw = options.raw};
    detail::SameTokenType same_type(files);
    const auto map_file = [&](const detail::OpenFile& file, const std::filesystem::path& path) {
        const detail::TokenFile tokens = detail::examine_tokens(file, path, stored);
        same_type.check(tokens.dtype);
        return detail::map_documents(file, tokens, options);
    };
    return detail::join_files(files, options.skip, /*samples_overlap=*/false, map_file);
} catch (...) {
    detail::rethrow_as_error("open_documents");
}

} // namespace tensorloader
