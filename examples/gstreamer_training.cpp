// A GStreamer pipeline's appsinks feed a Trainer, which learns to tell four moving test patterns apart.
#include <tensorloader/train.hpp>

#include <gst/app/gstappsink.h>

#include <cstdio>
#include <exception>
#include <iterator>
#include <memory>
#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

constexpr int side = 32; // GStreamer pads rows to 4 bytes, so these have no padding.
const std::vector<std::string> patterns{"smpte", "checkers-8", "pinwheel", "snow"};

using Element = std::unique_ptr<GstElement, void (*)(gpointer)>;

void stop_and_release(gpointer pipeline) {
    gst_element_set_state(static_cast<GstElement*>(pipeline), GST_STATE_NULL);
    gst_object_unref(pipeline);
}

/// The GStreamer pipeline has a branch for each pattern. A full appsink holds its branch back, so the trainer sets the
/// pace.
Element start_pipeline() {
    std::ostringstream description;
    for (const std::string& pattern : patterns)
        description << " videotestsrc horizontal-speed=3 pattern=" << pattern << " ! video/x-raw,width=128,height=128"
                    << " ! videoconvert ! videoscale ! video/x-raw,format=GRAY8,width=" << side << ",height=" << side
                    << " ! appsink sync=false max-buffers=4 name=" << pattern;
    g_autoptr(GError) error = nullptr;
    Element pipeline(gst_parse_launch(description.str().c_str(), &error), stop_and_release);
    if (error != nullptr) throw tl::Error(std::string(error->message) + ". Install GStreamer's base plugins.");
    gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
    return pipeline;
}

/// Pushes the next frame of one pattern, and returns whether the trainer took it.
bool push_frame(GstElement* pipeline, int label, tl::Trainer<>& trainer) {
    constexpr int timeout_seconds = 10;
    const Element sink(gst_bin_get_by_name(GST_BIN(pipeline), patterns[label].c_str()), gst_object_unref);
    g_autoptr(GstSample) sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink.get()), timeout_seconds * GST_SECOND);
    GstMapInfo frame;
    if (sample == nullptr || gst_buffer_map(gst_sample_get_buffer(sample), &frame, GST_MAP_READ) == FALSE)
        throw tl::Error("the pipeline gave no frame of " + patterns[label] + " in " + std::to_string(timeout_seconds) +
                        " seconds.");
    const bool taken = trainer.push({std::span(frame.data, frame.size), label});
    gst_buffer_unmap(gst_sample_get_buffer(sample), &frame);
    return taken;
}

nn::Graph make_graph() {
    constexpr int filters = 8;
    constexpr int filter_side = 5;
    constexpr int pool_side = 2;
    nn::Graph graph(/*seed*/ 1);
    std::string maps = graph.input("frame", {1, side, side});
    maps = nn::conv(graph, maps, filters, filter_side);
    maps = nn::max_pool(graph, maps, pool_side);
    maps = nn::relu(graph, maps);
    graph.output(nn::dense(graph, nn::flatten(graph, maps), std::ssize(patterns)));
    return graph;
}

void print_epoch(const tl::TrainerStatus& status) {
    std::printf("epoch %d: loss %.4f\n", static_cast<int>(status.epochs), status.training.loss);
}

int main(int argc, char** argv) try {
    gst_init(&argc, &argv);
    tl::Trainer trainer({{"frame", tl::DType::u8, {1, side, side}}, {"pattern", tl::DType::i32, {}}},
                        {.inputs = {"frame"},
                         .labels = {"pattern"},
                         .training_samples = 400,
                         .validation_samples = 100,
                         .epochs = 3,
                         .shuffle_buffer = 64,
                         .transforms = {tl::on("frame", tl::scale(1 / 255.f))},
                         .on_epoch = print_epoch},
                        tl::built_in_frameworks({.graph = make_graph()}));

    const Element pipeline = start_pipeline();
    // One frame of each pattern follows another, until the trainer has had its last epoch.
    int label = 0;
    while (push_frame(pipeline.get(), label, trainer)) label = (label + 1) % static_cast<int>(patterns.size());
    std::printf("validation accuracy: %.4f\n", trainer.wait().validation.accuracy);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
