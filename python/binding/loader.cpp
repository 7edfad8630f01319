// The loader, with its state and its stats. The package's _loader.py adds Python's habits.
#include "batch.hpp"
#include "cuda.hpp"
#include "options.hpp"
#include "waiting.hpp"

#include <sstream>

namespace tensorloader::python {
namespace {

using SharedEngine = std::shared_ptr<detail::Engine>;

LoaderOptions loader_options(const nb::kwargs& given) {
    LoaderOptions options;
    read_option(given, "batch_size", options.batch_size);
    read_option(given, "sampler", options.sampler);
    read_option(given, "seed", options.seed);
    read_option(given, "transforms", options.transforms);
    read_option(given, "tail", options.tail);
    read_option(given, "rank", options.shard.rank);
    read_option(given, "world", options.shard.world);
    read_option(given, "workers", options.workers);
    read_option(given, "slots", options.slots);
    read_option(given, "prefetch_bytes", options.prefetch_bytes);
    read_option(given, "batches_per_update", options.batches_per_update);
    read_option(given, "bad_samples", options.bad_samples);
    read_option(given, "batching", options.batching);
    read_option(given, "mixing", options.mixing);
    return options;
}

/// `gpu` is -1 for the host.
SharedEngine make_engine(const AnyDataset& data, const LoaderOptions& options, int gpu, Residency residency) {
    const detail::SharedPipeline pipeline = detail::make_pipeline(detail_body(data), options);
    if (gpu >= 0) return detail::Engine::make(*pipeline, make_cuda_backend(pipeline, gpu, residency), options);
    return detail::Engine::make(*pipeline, std::make_unique<SeparateFields>(pipeline), options);
}

/// Every member is called with the GIL, and releases it around any call that may wait or run a user's code.
class Loader {
public:
    Loader(const AnyDataset& data, int gpu, Residency residency, const nb::kwargs& given) : is_on_gpu_(gpu >= 0) {
        const LoaderOptions options = loader_options(given);
        SharedEngine made = aside([=] { return make_engine(data, options, gpu, residency); });
        detail::Engine* const engine = made.get();
        auto drop = [last = std::move(made)](detail::Engine*) mutable { drop_aside(std::move(last)); };
        engine_ = SharedEngine(engine, std::move(drop));
    }

    /// Writes the next batch to `batch`, or returns false at the end of `loop`, which is null for a batch of any epoch.
    bool take(const detail::RangeLoop* loop, const BatchWriter& writer, nb::dict batch) const {
        const detail::Lease lease = use([&](detail::Engine& own) {
            if (is_on_gpu_) own.replace_held_slots();
            return own.take(loop);
        });
        if (!lease) return false;
        writer.write(lease, batch);
        return true;
    }

    /// Calls `function` with the engine and without the GIL. The engine lasts even if another thread closes the loader.
    template <std::invocable<detail::Engine&> Function>
    std::invoke_result_t<Function, detail::Engine&> use(Function function) const {
        const SharedEngine held = engine_;
        if (!held) detail::fail({"this loader has been closed."});
        return without_gil([&] { return function(*held); });
    }

    void close() { const SharedEngine last = std::exchange(engine_, nullptr); }

private:
    SharedEngine engine_;
    bool is_on_gpu_;
};

void bind_state(nb::module_& module) {
    nb::class_<LoaderState>(module, "LoaderState", "A loader's position. It is the same line of text as in C++.")
        .def("epoch", &LoaderState::epoch, "The position's epoch.")
        .def("position", &LoaderState::position, "The samples of that epoch that have been delivered, over all ranks.")
        .def("to_string", &LoaderState::to_string, "One line, which every later release reads.")
        .def_static(
            "parse", [](const std::string& line) { return LoaderState::parse(line); }, nb::arg("line"),
            "Reads what to_string wrote.")
        .def("__repr__", &LoaderState::to_string)
        .def("__getstate__", &LoaderState::to_string)
        .def("__setstate__",
             [](LoaderState& self, const std::string& line) { new (&self) LoaderState(LoaderState::parse(line)); })
        .def(
            "__eq__", [](const LoaderState& self, const LoaderState& other) { return self == other; },
            nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"));
}

std::string stats_line(const LoaderStats& stats) {
    std::ostringstream line;
    line << stats;
    return line.str();
}

void bind_stats(nb::module_& module) {
    nb::class_<LoaderStats>(module, "LoaderStats", "Totals since the loader was made.")
        .def_ro("batches", &LoaderStats::batches)
        .def_ro("samples", &LoaderStats::samples)
        .def_ro("wait_seconds", &LoaderStats::wait_seconds)
        .def_ro("caller_seconds", &LoaderStats::caller_seconds)
        .def_ro("workers", &LoaderStats::workers)
        .def_ro("slots", &LoaderStats::slots)
        .def_ro("residency", &LoaderStats::residency)
        .def_ro("rejected", &LoaderStats::rejected)
        .def("wait_fraction", &LoaderStats::wait_fraction, "The share of the time spent waiting for data.")
        .def("verdict", &LoaderStats::verdict, "Whether the loader keeps up, and what to try if it does not.")
        .def("__repr__", stats_line);
}

} // namespace

void bind_loader(nb::module_& module) {
    using detail::Engine;
    bind_state(module);
    bind_stats(module);
    nb::class_<ByLength>(module, "ByLength").def(nb::init<std::string, Index, Index>());
    nb::class_<Mixing>(module, "Mixing").def(nb::init<std::string, std::string, double, double>());
    nb::class_<detail::RangeLoop>(module, "Loop")
        .def_ro("epoch", &detail::RangeLoop::epoch)
        .def_ro("seeks", &detail::RangeLoop::seeks);
    module.def("shard_from_environment", [] {
        const Shard shard = Shard::from_environment();
        return std::pair(shard.rank, shard.world);
    });
    nb::class_<BatchWriter>(module, "BatchWriter")
        .def(nb::init<nb::list, nb::list, nb::object>(), nb::arg("names"), nb::arg("converters"),
             nb::arg("for_numbers").none());
    nb::class_<Loader>(module, "Loader")
        .def(nb::init<const AnyDataset&, int, Residency, const nb::kwargs&>())
        .def("take", &Loader::take, nb::arg("loop").none(), nb::arg("writer"), nb::arg("batch"))
        .def("close", &Loader::close)
        .def("begin_loop", [](const Loader& self) { return self.use([](Engine& own) { return own.begin_loop(); }); })
        .def("schema", [](const Loader& self) { return self.use([](Engine& own) { return own.schema(); }); })
        .def("size", [](const Loader& self) { return self.use([](Engine& own) { return own.batches_in_epoch(); }); })
        .def("state", [](const Loader& self) { return self.use([](Engine& own) { return own.state(); }); })
        .def("stats", [](const Loader& self) { return self.use([](Engine& own) { return own.stats(); }); })
        .def("rewind", [](const Loader& self) { self.use([](Engine& own) { own.rewind(); }); })
        .def("set_epoch", [](const Loader& self, Index epoch) { self.use([&](Engine& own) { own.set_epoch(epoch); }); })
        .def("seek", [](const Loader& self, Index position) { self.use([&](Engine& own) { own.seek(position); }); })
        .def("restore",
             [](const Loader& self, const LoaderState& state) { self.use([&](Engine& own) { own.restore(state); }); });
}

} // namespace tensorloader::python
