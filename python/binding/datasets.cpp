// Datasets in memory, datasets from others, and the passes over a dataset.
#include "arrays.hpp"
#include "waiting.hpp"

#include <tensorloader/dataset/strided.hpp>

namespace tensorloader::python {
namespace {

/// The package gives only aligned NumPy arrays, in the machine's byte order.
using AnyArray = nb::ndarray<nb::ro, nb::device::cpu>;

AnyDataset from_array(nb::handle values, DType type, const std::string& name, const std::string& layout) try {
    const auto array = nb::cast<AnyArray>(values, /*convert=*/false);
    detail::Strided strided(array.data(), type, Shape(std::span(array.shape_ptr(), array.ndim())));
    std::copy_n(array.stride_ptr(), array.ndim(), strided.strides);
    return aside([=, owner = share(values.ptr())] { return strided.dataset(name, layout, owner); });
} catch (const Error&) {
    detail::fail_nested({"array \"", name, "\""});
}

/// A range that `ragged` can own.
template <Element T> struct HeldValues {
    const T* begin() const { return first; }
    const T* end() const { return first + count; }

    const T* first;
    std::size_t count;
    SharedObject owner;
};

/// `values` is contiguous. The offsets are copied, because they are checked only once.
AnyDataset from_ragged(nb::handle values, DType type, const Vector<Index>& offsets, const std::string& name,
                       const Shape& other_axes, const std::string& layout) {
    const auto array = nb::cast<AnyArray>(values, /*convert=*/false);
    return visit_dtype(type, [&]<class T>(T) {
        HeldValues<T> held{static_cast<const T*>(array.data()), array.size(), share(values.ptr())};
        return ragged(std::move(held), copy_of(offsets), name, other_axes, layout);
    });
}

AnyDataset zip_all(const std::vector<AnyDataset>& parts) {
    std::vector<detail::Body> bodies;
    bodies.reserve(parts.size());
    for (const AnyDataset& part : parts) bodies.push_back(detail_body(part));
    return detail::make_zip(std::move(bodies));
}

nb::object column_of(const AnyDataset& data, const std::string& field) {
    const detail::DatasetBody& body = *detail_body(data);
    return visit_dtype(body.schema[body.field_named(field, "column")].dtype,
                       [&]<class T>(T) { return array_of(aside([=] { return column<T>(data, field); })); });
}

void bind_derived(nb::module_& module) {
    module.def("zip", zip_all);
    module.def("concat", [](const std::vector<AnyDataset>& parts) { return concat(parts); });
    module.def("subset",
               [](const AnyDataset& data, const Vector<Index>& chosen) { return subset(data, copy_of(chosen)); });
    module.def("select", select<AnyDataset>);
    module.def("rename", rename<AnyDataset>);
    module.def("windows", [](const AnyDataset& data, Index length, Index stride) {
        return windows(data, {length, stride});
    });
    module.def("transformed", [](const AnyDataset& data, const std::vector<Transform>& transforms) {
        return transformed(data, transforms);
    });
}

void bind_passes(nb::module_& module) {
    nb::class_<SplitOptions>(module, "SplitOptions").def(nb::init<std::uint64_t, std::string, std::string, bool>());
    module.def("split", [](const AnyDataset& data, double fraction, const SplitOptions& options) {
        return aside([=] { return split(data, fraction, options); });
    });
    module.def("kfold", [](const AnyDataset& data, Index folds, const SplitOptions& options) {
        return aside([=] { return kfold(data, folds, options); });
    });
    module.def("pack", [](const AnyDataset& data) { return aside([=] { return pack(data); }); });
    module.def("without_bad_samples",
               [](const AnyDataset& data) { return aside([=] { return without_bad_samples(data); }); });
    module.def(
        "pack_sequences",
        [](const AnyDataset& data, const std::string& field, Index length, Fit fit, std::optional<std::uint64_t> seed) {
            return aside([=] { return pack_sequences(data, field, {length, fit, seed}); });
        },
        nb::arg("data"), nb::arg("field"), nb::arg("length"), nb::arg("fit"), nb::arg("seed").none());
    module.def("column", column_of);
    module.def("lengths", [](const AnyDataset& data, const std::string& field) {
        return array_of(aside([=] { return lengths(data, field); }));
    });
    module.def("chunks", chunks<AnyDataset>);
    module.def("channel_statistics", [](const AnyDataset& data, const std::string& field) {
        const ChannelStatistics found = aside([=] { return channel_statistics(data, field); });
        return std::pair(found.means, found.deviations);
    });
}

} // namespace

void bind_datasets(nb::module_& module) {
    nb::class_<AnyDataset>(module, "Dataset").def("size", &AnyDataset::size).def("schema", &AnyDataset::schema);
    module.def("array", from_array);
    module.def("ragged", from_ragged);
    bind_derived(module);
    bind_passes(module);
}

} // namespace tensorloader::python
