// A dataset's samples, gathered by the value of one field. These are the strata or the groups of a split.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/loader/field_pass.hpp>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Puts the values in a random order. Users' seeds depend on it, so it cannot be std::shuffle, which differs between
/// standard libraries.
inline void shuffle_list(std::span<Index> values, Rng& rng) {
    for (Index left = std::ssize(values); left > 1; --left) std::swap(values[left - 1], values[rng.below(left)]);
}

/// The numbers from 0 to `count` - 1, in a random order.
inline std::vector<Index> shuffled_numbers(Index count, Rng& rng) {
    std::vector<Index> numbers(count);
    count_from(0, numbers);
    shuffle_list(numbers, rng);
    return numbers;
}

/// There is a set for each value that occurs. They are numbered in the order in which their values first come, so a
/// division depends neither on the field's type nor on the values themselves.
class SampleSets {
public:
    /// `caller` is named in errors.
    SampleSets(const AnyDataset& data, const std::string& name, const char* caller) {
        const FieldPass pass(data, name, caller);
        field_ = pass.field();
        if (field_.shape.elements() != 1)
            fail({caller, ": ", describe(field_), " has ", field_.shape.elements(),
                  " values a sample. Strata and groups need a field with one: make it with map_rows."});
        std::map<std::uint64_t, Index> sets_by_bits;
        set_of_sample.reserve(pass.size());
        pass.run([&](const std::byte* rows, Index count) {
            for (Index row = 0; row < count; ++row) {
                const auto [found, is_new] = sets_by_bits.try_emplace(bits_of(rows, row, caller), std::ssize(sizes));
                if (is_new) {
                    sizes.push_back(0);
                    bits_.push_back(found->first);
                }
                ++sizes[found->second];
                set_of_sample.push_back(found->second);
            }
        });
    }

    Index count() const { return std::ssize(sizes); }

    /// How an error names a set, such as `the value 3 of "label"`.
    std::string name_of(Index set) const {
        const auto* bytes = reinterpret_cast<const std::byte*>(&bits_[set]);
        const Piece value =
            field_.dtype == DType::i64 ? Piece(load<Index>(bytes)) : Piece(read_number(bytes, field_.dtype, 0));
        return join({"the value ", value, " of \"", field_.name, "\""});
    }

    std::vector<Index> set_of_sample;
    std::vector<Index> sizes; ///< The samples in each set.

private:
    /// Ids are told apart by their bits, because a double does not hold all of those that have 64.
    std::uint64_t bits_of(const std::byte* rows, Index row, const char* caller) const {
        const double value = read_number(rows, field_.dtype, row);
        if (is_nan(value))
            fail({caller, ": \"", field_.name, "\" is NaN in sample ", set_of_sample.size(),
                  ", which then belongs nowhere. Leave such samples out with filter_rows."});
        std::uint64_t bits = 0;
        if (value != 0) std::memcpy(&bits, rows + row * size_of(field_.dtype), size_of(field_.dtype));
        return bits;
    }

    Field field_;
    std::vector<std::uint64_t> bits_; ///< Each set's value.
};

} // namespace tensorloader::detail
