// A loader's position, as one line of text that a later run can go on from.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/dataset/origin.hpp>
#include <tensorloader/loader/batch_info.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace tensorloader {
namespace detail {

/// Keeps a fingerprint that is short and plain. Any other becomes its plain letters and a hash, so that no user's text
/// can break the line.
std::string sampler_label(const std::string& fingerprint);

/// The two hashes of a dataset's files. Both are 0 if it has fewer than two, which cannot be in another order.
struct FileOrder {
    Key ordered = 0;
    Key unordered = 0;

    static FileOrder of(const FileHashes& files) {
        if (files.count < 2) return {};
        return {files.ordered, files.unordered};
    }

    bool is_known() const { return *this != FileOrder{}; }
    bool is_reordering_of(const FileOrder& other) const {
        return is_known() && other.is_known() && unordered == other.unordered && ordered != other.ordered;
    }
    bool operator==(const FileOrder&) const = default;
};

struct StateFields {
    Index size = 0;
    std::uint64_t seed = 0;
    std::string sampler{};
    Position at{};
    FileOrder files{}; ///< Version 2 of the line adds these, and is written only if they are known.

    bool operator==(const StateFields&) const = default;
};

} // namespace detail

/// It counts delivered samples over all ranks, so any batch size, world size, worker count or backend can take over.
class LoaderState {
public:
    explicit LoaderState(detail::StateFields fields) : fields_(std::move(fields)) {}

    Index epoch() const { return fields_.at.epoch; }
    /// The samples of that epoch that have been delivered.
    Index position() const { return fields_.at.offset; }

    bool operator==(const LoaderState&) const = default;

    std::string to_string() const;

    /// Reads what `to_string` wrote. Letter case, white space and a byte-order mark make no difference.
    static LoaderState parse(std::string_view line);

    /// For the library's own code.
    friend const detail::StateFields& detail_fields(const LoaderState& state) { return state.fields_; }

private:
    detail::StateFields fields_;
};

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/loader/state.ipp>
#endif
