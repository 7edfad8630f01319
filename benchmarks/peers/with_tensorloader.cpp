// Our loader with its default workers, over plain vectors or over a packed copy.
#include "../workloads.hpp"
#include "serve.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace {

template <class T> tl::AnyDataset in_vectors(const peers::Work& work, const Workload& like) {
    const tl::Index size = like.data.size();
    return tl::zip(tl::array(work.read<T>("x"), with_first_axis(size, like.data.schema()[0].shape), "x"),
                   tl::array(work.read<T>("y"), {size}, "y"));
}

template <class T> std::span<const std::byte> bytes_in(const tl::Batch<>& batch, const char* field) {
    const tl::TensorView<T> view = batch.get<T>(field);
    return std::as_bytes(std::span(view.data(), view.size()));
}

const Workload& workload_named(const std::string& name) {
    if (name == "tabular") return tabular();
    if (name == "mnist") return mnist();
    return cifar();
}

} // namespace

int main(int /*argc*/, char** argv) {
    const peers::Work work(argv);
    const bool is_table = work.name == "tabular";
    const Workload& like = workload_named(work.name);
    const tl::AnyDataset data = is_table ? in_vectors<float>(work, like) : in_vectors<std::uint8_t>(work, like);
    const auto over = [&](const tl::AnyDataset& source) -> peers::Next {
        return [is_table, loader = std::make_shared<tl::DataLoader<tl::AnyDataset>>(source, like.options)](
                   const peers::Look& look) {
            const tl::Batch<> batch = loader->next();
            if (look)
                look(bytes_in<float>(batch, "x"),
                     is_table ? bytes_in<float>(batch, "y") : bytes_in<std::int64_t>(batch, "y"));
        };
    };
    work.serve("g++ " __VERSION__,
               {{"vectors", [&] { return over(data); }}, {"pack", [&] { return over(tl::pack(data)); }}});
}
