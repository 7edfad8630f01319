// A dataset of one field that lies in memory.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstring>
#include <ranges>

namespace tensorloader {
namespace detail {

class ArrayDataset final : public DatasetBody {
public:
    /// `owner` keeps `data` alive, and is null if the data is borrowed.
    ArrayDataset(const void* data, Index count, const Field& field, std::shared_ptr<const void> owner, Origin from = {})
        : DatasetBody(count, Schema(1, field), std::move(from)), data_(static_cast<const std::byte*>(data)),
          row_bytes_(bytes_of(schema[0])), owner_(std::move(owner)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        if (!rows.wants(0) || row_bytes_ == 0) return;
        for (std::size_t k = 0; k < indices.size(); ++k)
            std::memcpy(rows.at(0, k), data_ + indices[k] * row_bytes_, row_bytes_);
    }

    FieldInMemory in_memory(std::size_t /*field*/) const override { return {data_, row_bytes_}; }

private:
    const std::byte* data_;
    Index row_bytes_;
    std::shared_ptr<const void> owner_;
};

template <class R>
concept ElementRange =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && Element<std::ranges::range_value_t<R>>;

/// The elements of a range, with whatever keeps them alive. That is null if they are borrowed.
template <Element T> struct HeldElements {
    std::span<const T> elements;
    std::shared_ptr<const void> owner;
};

template <ElementRange Values> HeldElements<std::ranges::range_value_t<Values>> borrow_or_own(Values&& values) {
    if constexpr (std::ranges::borrowed_range<Values>) {
        return {{std::ranges::data(values), std::ranges::size(values)}, nullptr};
    } else {
        const auto owned = std::make_shared<std::remove_cvref_t<Values>>(std::forward<Values>(values));
        return {{std::ranges::data(*owned), std::ranges::size(*owned)}, owned};
    }
}

} // namespace detail

/// `shape` has the samples first: {n, 28} is n samples of 28 values. An lvalue or a span is borrowed and must outlive
/// every loader over it, unchanged; an rvalue is owned. `layout` names the axes of one sample.
template <detail::ElementRange Values>
AnyDataset array(Values&& values, const Shape& shape, std::string name, std::string layout = "") try {
    if (shape.rank() == 0)
        detail::fail({"array \"", name, "\": the shape is empty. Its first extent counts the samples."});
    if (shape.is_variable())
        detail::fail({"array \"", name, "\": the shape is variable. For samples of different lengths, use ragged."});
    if (shape.elements() != static_cast<Index>(std::ranges::size(values)))
        detail::fail({"array \"", name, "\": the shape ", to_string(shape), " has ", shape.elements(),
                      " elements, but there are ", std::ranges::size(values),
                      " values. The shape's first extent counts the samples."});
    const Field field{std::move(name), dtype_of<std::ranges::range_value_t<Values>>, detail::without_first_axis(shape),
                      std::move(layout)};
    const auto held = detail::borrow_or_own(std::forward<Values>(values));
    return detail::make_dataset<detail::ArrayDataset>(held.elements.data(), shape[0], field, held.owner);
} catch (...) {
    detail::rethrow_as_error("array");
}

} // namespace tensorloader
