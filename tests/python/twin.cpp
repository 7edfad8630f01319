// The C++ side of test_twin.py, which makes the same loaders in Python.
//
// twin FOLDER CASE BATCHES [STATE] writes that many batches of a case to standard output, and then the state to
// standard error. Every option that has a default is given another value in some case, so two that are swapped show.
#include <tensorloader/io/npy.hpp>
#include <tensorloader/tensorloader.hpp>

#include <cstdio>
#include <iostream>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace tl = tensorloader;

namespace {

struct Case {
    tl::AnyDataset data;
    tl::LoaderOptions options;
};

using Cases = std::map<std::string, Case>;

void add_sampler_cases(Cases& cases, const tl::AnyDataset& data) {
    const auto add = [&](const char* name, const tl::AnySampler& sampler) {
        cases.emplace(name, Case{data, {.batch_size = 7, .sampler = sampler, .seed = 3}});
    };
    add("sequential", tl::Sequential{});
    add("shuffle", tl::Shuffle{});
    add("block_shuffle", tl::BlockShuffle{5, 3});
    add("default_block_shuffle", tl::BlockShuffle{});
    add("chunk_shuffle", tl::ChunkShuffle{{10, 20, 5, 15, 10}, 2, 3, 4});
    add("weighted", tl::Weighted{tl::column<double>(data, "label"), 45});
    add("mixture", tl::Mixture{{20, 40}, {3, 1}, 50, {10, 10, 20, 20}, 1});
    add("default_mixture", tl::Mixture{{20, 40}});
    add("indices", tl::Indices{{5, 3, 3, 59}});
}

void add_step_cases(Cases& cases, const tl::AnyDataset& data) {
    using enum tl::Interpolation;
    const auto add = [&](const char* name, std::vector<tl::Step> steps) {
        cases.emplace(name, Case{data, {.batch_size = 16, .seed = 5, .transforms = {{"image", std::move(steps)}}}});
    };
    add("values",
        {tl::scale(0.5), tl::normalize({1, 2, 3}, {4, 5, 6}), tl::channels_first(), tl::cast(tl::DType::bf16)});
    add("layouts", {tl::reshape({3, 12, 16}, "CHW"), tl::channels_last(), tl::swap_sides()});
    add("crops", {tl::random_crop(11, 15, 2), tl::random_crop(10, 14, 2, tl::Fill{{1, 2, 3}}),
                  tl::random_crop(9, 13, 3, tl::Reflect{}), tl::center_crop(6, 8), tl::random_flip()});
    add("flips", {tl::maybe(0.3, tl::horizontal_flip()), tl::one_of(tl::vertical_flip(), tl::grayscale())});
    add("sizes", {tl::resize(20, 9, bicubic), tl::resize_shorter(14, nearest),
                  tl::random_resized_crop(8, 10, {0.2, 0.7, 0.5, 3}, bicubic)});
    add("default_sizes",
        {tl::resize(20, 9), tl::resize_shorter(14), tl::random_resized_crop(8, 10), tl::affine({.degrees = 10})});
    add("affine", {tl::affine({{-20, 20}, 1, -2, {0.8, 1.3}, 5, -9, bilinear, {9, 8, 7}})});
    add("colours",
        {tl::adjust_brightness({0.5, 1.2}), tl::adjust_contrast(0.7), tl::adjust_saturation(1.4), tl::adjust_hue(0.1),
         tl::adjust_sharpness(1.7), tl::color_jitter({0.1, 0.2, 0.3, 0.4}), tl::gaussian_blur(3, {0.3, 2})});
    add("tables", {tl::posterize(5), tl::solarize(200), tl::autocontrast(), tl::equalize()});
    add("erasing", {tl::cutout(3), tl::random_erase(), tl::random_erase({0.8, {0.1, 0.2}, {1, 2}, 77})});
    add("policies", {tl::trivial_augment(), tl::rand_augment(), tl::rand_augment(3, 20)});
}

void add_option_cases(Cases& cases, const tl::AnyDataset& data) {
    const auto add = [&](const char* name, tl::LoaderOptions options) {
        cases.emplace(name, Case{data, std::move(options)});
    };
    add("defaults", {});
    add("pad_shard", {.batch_size = 8, .sampler = tl::Shuffle{}, .tail = tl::Tail::pad, .shard = {2, 3}});
    add("drop_updates", {.batch_size = 8, .tail = tl::Tail::drop, .batches_per_update = 3});
    add("mixing",
        {.batch_size = 9,
         .transforms = {tl::on("image", tl::scale(0.1)), tl::on("label", tl::one_hot(10), tl::smooth_labels(0.1))},
         .mixing = {.mixup = 0.4, .cutmix = 1}});
    add("copies",
        {.batch_size = 9,
         .transforms = {tl::on("image", tl::random_crop(12, 16, 3)), tl::on_copy("image", "view", tl::random_flip()),
                        tl::on_copy("image", "mask", tl::follow("image", {.fill = 255}))}});
    add("padding", {.batch_size = 9,
                    .transforms = {tl::on("tokens", tl::truncate(5), tl::pad({0, -1, 4, true, "mask"}),
                                          tl::cast(tl::DType::i64))}});
    add("fixed_padding", {.batch_size = 9, .transforms = {tl::on("tokens", tl::pad({.length = 11}))}});
    add("by_length", {.batch_size = 9, .sampler = tl::Shuffle{}, .batching = tl::ByLength{"tokens", 30, 20}});
}

void add_dataset_cases(Cases& cases, const tl::AnyDataset& data) {
    const auto add = [&](const char* name, const tl::AnyDataset& derived) {
        cases.emplace(name, Case{derived, {.batch_size = 4}});
    };
    const tl::AnyDataset fixed = tl::select(data, {"label", "image"});
    add("derived", tl::rename(tl::concat(tl::subset(data, {4, 2}), data), "label", "class"));
    add("windows", tl::windows(fixed, {3, 2}));
    add("packed", tl::pack(tl::transformed(data, tl::on("image", tl::random_flip()))));
    add("split", tl::split(data, 0.7, 4).second);
    add("stratified", tl::split(data, 0.5, {.seed = 2, .stratify = "label"}).first);
    add("grouped", tl::kfold(data, 3, {.seed = 1, .group = "label"})[1].second);
    add("ordered", tl::kfold(data, 3, {.ordered = true})[2].first);
    add("best_fit", tl::pack_sequences(data, "tokens", {.length = 12}));
    add("cut", tl::pack_sequences(data, "tokens", {12, tl::Fit::cut, 6}));
}

void write(const tl::FieldView& view) {
    std::fwrite(view.data, tl::size_of(view.dtype), view.shape.elements(), stdout);
}

void write(const tl::Batch<>& batch) {
    for (const tl::Field& field : batch.schema()) {
        write(batch.field(field.name));
        if (!field.shape.is_variable()) continue;
        write(batch.field(field.name, tl::FieldPart::offsets));
        write(batch.field(field.name, tl::FieldPart::lengths));
    }
    std::fwrite(batch.indices().data(), sizeof(tl::Index), batch.valid(), stdout);
}

} // namespace

int main(int argc, char** argv) {
    const std::filesystem::path folder = argv[1];
    const auto values_of = [&]<class T>(const char* file, T) {
        return tl::column<T>(tl::open_npy(folder / file), "data");
    };
    const tl::AnyDataset data =
        tl::zip(tl::open_npy(folder / "image.npy", "image"), tl::open_npy(folder / "label.npy", "label"),
                tl::ragged(values_of("tokens.npy", std::int32_t{}), values_of("offsets.npy", tl::Index{}), "tokens"));
    Cases cases;
    add_sampler_cases(cases, data);
    add_step_cases(cases, data);
    add_option_cases(cases, data);
    add_dataset_cases(cases, data);
    const Case& chosen = cases.at(argv[2]);
    tl::DataLoader loader(chosen.data, chosen.options);
    if (argc > 4) loader.restore(tl::LoaderState::parse(argv[4]));
    for (int batch = 0; batch < std::stoi(argv[3]); ++batch) write(loader.next());
    std::cerr << loader.state().to_string();
}
