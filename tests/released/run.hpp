// The training run that wrote the stored files in released/files. It must stay as it is, so that it matches them.
#pragma once

#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>

namespace released {

namespace tl = tensorloader;
namespace nn = tl::nn;

/// The state line and the checkpoint were written after this many batches.
inline constexpr int batches_before_checkpoint = 9;
/// The ONNX file was written after this many, by the same run.
inline constexpr int batches_in_all = 14;

/// Images of noise whose brightness is their label.
inline tl::AnyDataset samples() {
    const tl::Schema schema{{"image", tl::DType::f32, {1, 6, 6}}, {"label", tl::DType::i32, {}}};
    return tl::generate(50, schema, [](tl::Index index, tl::Row row) {
        tl::Rng rng(index);
        const auto label = static_cast<int>(index % 3);
        for (float& pixel : row.get<float>("image")) pixel = static_cast<float>(rng.uniform() + label) / 4;
        row.get<int>("label")[0] = label;
    });
}

inline nn::Graph small_net() {
    nn::Graph graph(5);
    std::string x = graph.input("image", {1, 6, 6});
    x = nn::conv(graph, x, 2, 3, {{"pads", {1, 1, 1, 1}}});
    x = nn::relu(graph, nn::max_pool(graph, x, 2));
    x = nn::dropout(graph, nn::flatten(graph, x), 0.25);
    graph.output(nn::dense(graph, x, 3));
    return graph;
}

struct Run {
    nn::Model<tl::Reference> model{small_net()};
    tl::DataLoader<tl::AnyDataset, tl::Reference> loader{samples(),
                                                         {.batch_size = 8, .sampler = tl::Shuffle{}, .seed = 11}};

    /// The two optimizers take turns, so that a checkpoint needs the moments of both.
    void train(int first_batch, int end_batch) {
        for (int batch = first_batch; batch < end_batch; ++batch) {
            if (batch % 2 == 0)
                model.train(loader.next(), {}, nn::Adam{.learning_rate = 0.05});
            else
                model.train(loader.next(), {}, nn::Sgd{.learning_rate = 0.1, .momentum = 0.9});
        }
    }
};

/// The net's three outputs for an image whose pixel i is i / 36.
inline std::vector<float> outputs_for_ramp(const nn::Graph& graph) {
    nn::HostTensor ramp{{1, 1, 6, 6}, {}};
    for (int pixel = 0; pixel < 36; ++pixel) ramp.values.push_back(static_cast<float>(pixel) / 36);
    return nn::Model<tl::Reference>(graph).run({{"image", ramp}}).values;
}

} // namespace released
