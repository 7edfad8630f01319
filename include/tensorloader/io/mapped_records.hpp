// Fixed-size samples in a mapped file.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/paged.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/io/file_hashes.hpp>

#include <memory>
#include <vector>

namespace tensorloader::detail {

/// Keeps the file mapped, and passes a sampler's hints about what is read next on to the operating system.
class MappedRecords final : public RecordDataset {
public:
    /// The first sample is `start` bytes into the file. Nothing touches the mapping until a sample is read.
    MappedRecords(const OpenFile& file, Index start, Index count, const Schema& fields,
                  const std::vector<Index>& offsets)
        : MappedRecords(std::shared_ptr<const MappedFile>(new MappedFile(file)), hashes_of(file), start, count, fields,
                        offsets) {}

    void advise(const PagingHint& hint) const override {
        file_.advise(start_ + hint.first * stride_, hint.count * stride_, hint.advice);
    }

private:
    MappedRecords(const std::shared_ptr<const MappedFile>& file, FileHashes hashes, Index start, Index count,
                  const Schema& fields, const std::vector<Index>& offsets)
        : RecordDataset(file->bytes().data() + start, count, fields, offsets, file, {.files = hashes}), file_(*file),
          start_(start), stride_(offsets.back()) {}

    const MappedFile& file_;
    Index start_;
    Index stride_;
};

} // namespace tensorloader::detail
