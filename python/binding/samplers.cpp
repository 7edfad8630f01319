// The library's samplers, and one whose orders a Python function makes.
#include "callback.hpp"

namespace tensorloader::python {
namespace {

/// The function returns the indices of a whole epoch.
struct PythonSampler {
    std::string fingerprint() const { return name; }

    detail::ListOrder order(const EpochInfo& info) const {
        const WithGil gil;
        const nb::object indices = call(function.get().ptr(), info.size, info.seed, info.epoch);
        return {copy_of(nb::cast<Vector<Index>>(indices))};
    }

    std::string name;
    WeakFunction function;
};

AnySampler weighted(const Vector<double>& weights, std::optional<Index> samples) {
    return Weighted{std::span(weights.data(), weights.size()), samples};
}

AnySampler mixture(const Vector<Index>& sizes, const Vector<double>& weights, std::optional<Index> samples,
                   const Vector<Index>& chunk_sizes, Index window) {
    return Mixture{copy_of(sizes), copy_of(weights), samples, copy_of(chunk_sizes), window};
}

} // namespace

void bind_samplers(nb::module_& module) {
    const nb::class_<AnySampler> sampler(module, "Sampler");
    module.def("sequential", []() -> AnySampler { return Sequential{}; });
    module.def("shuffle", []() -> AnySampler { return Shuffle{}; });
    module.def("block_shuffle", [](Index block, Index window) -> AnySampler { return BlockShuffle{block, window}; });
    module.def("chunk_shuffle", [](const Vector<Index>& sizes, Index window, Index lanes, Index run) -> AnySampler {
        return ChunkShuffle{copy_of(sizes), window, lanes, run};
    });
    module.def("indices", [](const Vector<Index>& list) -> AnySampler { return Indices{copy_of(list)}; });
    module.def("weighted", weighted, nb::arg("weights"), nb::arg("samples").none());
    module.def("mixture", mixture, nb::arg("sizes"), nb::arg("weights"), nb::arg("samples").none(), nb::arg("chunks"),
               nb::arg("window"));
    module.def("own_sampler", [](const std::string& fingerprint, const nb::callable& order) -> AnySampler {
        return PythonSampler{fingerprint, WeakFunction(order)};
    });
}

} // namespace tensorloader::python
