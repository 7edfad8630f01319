// A GStreamer pipeline's appsinks feed a Trainer, which learns to tell four moving test patterns apart.
#include <tensorloader/train.hpp>

#include <gst/app/gstappsink.h>

#include <sstream>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

constexpr int side = 32; // GStreamer pads rows to 4 bytes, so these have no padding.
const std::vector<std::string> patterns{"smpte", "checkers-8", "pinwheel", "snow"};

using Element = std::unique_ptr<GstElement, void (*)(gpointer)>;

/// A branch for each pattern. A full appsink holds its branch back, so the trainer sets the pace.
Element start_pipeline() {
    std::ostringstream description;
    for (const std::string& pattern : patterns)
        description << " videotestsrc horizontal-speed=3 pattern=" << pattern << " ! video/x-raw,width=128,height=128"
                    << " ! videoconvert ! videoscale ! video/x-raw,format=GRAY8,width=" << side << ",height=" << side
                    << " ! appsink sync=false max-buffers=4 name=" << pattern;
    g_autoptr(GError) error = nullptr;
    Element pipeline(gst_parse_launch(description.str().c_str(), &error), [](gpointer element) {
        gst_element_set_state(static_cast<GstElement*>(element), GST_STATE_NULL);
        gst_object_unref(element);
    });
    if (error != nullptr) throw tl::Error(std::string(error->message) + ". Install GStreamer's base plugins.");
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    return pipeline;
}

/// Whether the trainer took the branch's next frame.
bool push_frame(GstElement* pipeline, int label, tl::Trainer<>& trainer) {
    const Element sink(gst_bin_get_by_name(GST_BIN(pipeline), patterns[label].c_str()), gst_object_unref);
    g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink.get()), 10 * GST_SECOND);
    GstMapInfo frame;
    if (sample == nullptr || gst_buffer_map(gst_sample_get_buffer(sample), &frame, GST_MAP_READ) == FALSE)
        throw tl::Error("the pipeline gave no frame of " + patterns[label] + " in 10 seconds.");
    const bool taken = trainer.push({std::span(frame.data, frame.size), label});
    gst_buffer_unmap(gst_sample_get_buffer(sample), &frame);
    return taken;
}

int main(int argc, char** argv) try {
    gst_init(&argc, &argv);
    nn::Graph graph(1);
    const std::string maps =
        nn::relu(graph, nn::max_pool(graph, nn::conv(graph, graph.input("frame", {1, side, side}), 8, 5), 2));
    graph.output(nn::dense(graph, nn::flatten(graph, maps), std::ssize(patterns)));

    const auto report = [](const tl::TrainerStatus& now) {
        std::printf("epoch %d: loss %.4f\n", static_cast<int>(now.epochs), now.training.loss);
    };
    tl::Trainer trainer({{"frame", tl::DType::u8, {1, side, side}}, {"pattern", tl::DType::i32, {}}},
                        {.inputs = {"frame"},
                         .labels = {"pattern"},
                         .training_samples = 400,
                         .validation_samples = 100,
                         .epochs = 3,
                         .shuffle_buffer = 64,
                         .transforms = {tl::on("frame", tl::scale(1 / 255.f))},
                         .on_epoch = report},
                        tl::built_in_frameworks({.graph = graph}));

    const Element pipeline = start_pipeline();
    for (int label = 0; push_frame(pipeline.get(), label, trainer);)
        label = (label + 1) % static_cast<int>(patterns.size());
    std::printf("validation accuracy: %.4f\n", trainer.wait().validation.accuracy);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
