// The small types that the other parts take and give.
#include "common.hpp"

#include <tensorloader/io/chunk_cache.hpp>
#include <tensorloader/io/missing.hpp>

namespace tensorloader::python {
namespace {

/// None stands for a variable axis.
using Extents = std::vector<std::optional<Index>>;

Shape shape_from(const Extents& extents) {
    std::vector<Index> fixed;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (!extents[axis] && axis > 0)
            detail::fail({"only a shape's first axis may be variable, not axis ", axis, "."});
        if (extents[axis]) fixed.push_back(*extents[axis]);
    }
    return fixed.size() < extents.size() ? detail::with_variable_axis(Shape(fixed)) : Shape(fixed);
}

Extents extents_of(const Shape& shape) {
    Extents extents(shape.begin(), shape.end());
    if (shape.is_variable()) extents[0] = std::nullopt;
    return extents;
}

void bind_enumerations(nb::module_& module) {
    nb::enum_<DType> dtype(module, "DType", "The type of a field's elements. The number counts bits, so u8 is a byte.");
    for (int i = 0; i <= static_cast<int>(DType::f64); ++i)
        dtype.value(detail::dtype_facts[i].name, static_cast<DType>(i));
    nb::enum_<Tail>(module, "Tail", "What becomes of an epoch's last batch when it is short.")
        .value("keep", Tail::keep)
        .value("drop", Tail::drop)
        .value("pad", Tail::pad);
    nb::enum_<BadSamples>(module, "BadSamples",
                          "Whether a rejected sample is an error, or is replaced by a nearby one.")
        .value("fail", BadSamples::fail)
        .value("replace", BadSamples::replace);
    nb::enum_<Residency>(module, "Residency", "Where the data lies that a GPU's batches are gathered from.")
        .value("automatic", Residency::automatic)
        .value("host", Residency::host)
        .value("device", Residency::device);
    nb::enum_<Interpolation>(module, "Interpolation", "How a step makes the pixels between those of its image.")
        .value("bilinear", Interpolation::bilinear)
        .value("bicubic", Interpolation::bicubic)
        .value("nearest", Interpolation::nearest);
    nb::enum_<Fit>(module, "Fit", "Whether packed sequences are cut anywhere, or only if they are longer than a row.")
        .value("cut", Fit::cut)
        .value("best", Fit::best);
    nb::enum_<Missing>(module, "Missing", "What becomes of an empty cell or a null.")
        .value("keep", Missing::keep)
        .value("drop", Missing::drop)
        .value("fill", Missing::fill)
        .value("refuse", Missing::refuse);
}

void bind_cache(nb::module_& module) {
    nb::class_<ChunkCacheStats>(module, "ChunkCacheStats", "What a ChunkCache holds and has decoded, in bytes.")
        .def_ro("limit", &ChunkCacheStats::limit)
        .def_ro("bytes", &ChunkCacheStats::bytes)
        .def_ro("most_bytes", &ChunkCacheStats::most_bytes)
        .def_ro("decodes", &ChunkCacheStats::decodes)
        .def_ro("decoded_bytes", &ChunkCacheStats::decoded_bytes);
    nb::class_<ChunkCache>(module, "ChunkCache", "The memory in which decoded chunks of compressed files are kept.")
        .def(nb::init<Index>(), nb::arg("limit"), "Makes a cache of its own, of at most this many bytes.")
        .def_static("common", &ChunkCache::common, "The cache that readers share by default. It starts at 2 GiB.")
        .def("set_limit", &ChunkCache::set_limit, nb::arg("limit"), "Sets the most bytes that it holds.")
        .def("stats", &ChunkCache::stats, "What it holds now, and has decoded so far.");
}

} // namespace

void bind_types(nb::module_& module) {
    bind_enumerations(module);
    bind_cache(module);
    nb::class_<Shape>(module, "Shape").def(nb::new_(&shape_from)).def("extents", extents_of);
    nb::class_<Field>(module, "Field")
        .def(nb::init<std::string, DType, Shape, std::string>())
        .def_ro("name", &Field::name)
        .def_ro("dtype", &Field::dtype)
        .def_ro("shape", &Field::shape)
        .def_ro("layout", &Field::layout);
}

} // namespace tensorloader::python
