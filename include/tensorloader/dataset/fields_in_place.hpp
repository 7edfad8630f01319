// The fields of a dataset that users' code can read where they lie.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstddef>
#include <vector>

namespace tensorloader::detail {

/// These are the fields that are in memory and aligned for their types. They cost nothing until a ConstRow asks for
/// one.
class FieldsInPlace {
public:
    /// `data` must outlive this.
    explicit FieldsInPlace(const DatasetBody& data) : fields_(data.schema.size()) {
        for (std::size_t field = 0; field < fields_.size(); ++field) {
            FieldInMemory found = data.in_memory(field);
            if (found.is_aligned(size_of(data.schema[field].dtype))) fields_[field] = std::move(found);
        }
    }

    bool has(std::size_t field) const { return static_cast<bool>(fields_[field]); }
    const std::byte* address_of(std::size_t field, Index index) const { return fields_[field].address_of(index); }

private:
    std::vector<FieldInMemory> fields_;
};

} // namespace tensorloader::detail
