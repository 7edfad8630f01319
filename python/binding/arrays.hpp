// Memory of the library's, as a NumPy array.
#pragma once

#include "common.hpp"

#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::python {

/// The capsule deletes `owned` when the last array that refers to it has gone.
template <std::destructible T> nb::capsule capsule_of(std::unique_ptr<T> owned) {
    nb::capsule capsule(owned.get(), [](void* held) noexcept { delete static_cast<T*>(held); });
    [[maybe_unused]] const T* now_the_capsules = owned.release();
    return capsule;
}

/// The module calls this once, before it makes any array.
void import_numpy();

/// A writable array that keeps `owner` alive. NumPy has no bf16, so that is u16 here, and the package changes the type.
nb::object array_of(const FieldView& view, nb::capsule owner);

/// An array of one axis, which takes the vector over.
template <Element T> nb::object array_of(std::vector<T> values) {
    values.reserve(1); // Even an empty array needs an address.
    auto owned = std::make_unique<std::vector<T>>(std::move(values));
    const FieldView view{owned->data(), dtype_of<T>, {owned->size()}};
    return array_of(view, capsule_of(std::move(owned)));
}

} // namespace tensorloader::python
