// The fuzz targets: each parser of ours gets any bytes, and may only succeed or throw a tl::Error. The environment
// variable FUZZ_TARGET names one. scripts/fuzz builds and runs them.
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/documents.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/pnm.hpp>
#include <tensorloader/io/records.hpp>
#include <tensorloader/io/tokens.hpp>
#include <tensorloader/nn/checkpoint.hpp>
#include <tensorloader/nn/checkpoint_format.hpp>
#include <tensorloader/nn/math/loop_math.hpp>
#include <tensorloader/nn/ops/identity.hpp>
#include <tensorloader/onnx/load.hpp>
#include <tensorloader/tensorloader.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

namespace tl = tensorloader;

namespace {

void require(bool promise) {
    if (!promise) std::abort();
}

/// Into the current folder, which each run has to itself.
const char* write(std::string_view bytes, const char* name = "input") {
    std::ofstream(name, std::ios::binary) << bytes;
    return name;
}

/// The first and the last sample show whether a header's sizes were believed too readily.
void read_ends(const tl::AnyDataset& data) {
    if (data.size() == 0) return;
    tl::DataLoader(tl::subset(data, std::vector<tl::Index>{0, data.size() - 1}),
                   {.batch_size = 2, .workers = 0, .slots = 1})
        .next();
}

void csv(std::string_view bytes) {
    const std::size_t choice = bytes.size();
    tl::CsvOptions options{.missing = static_cast<tl::Missing>(choice % 3)};
    if (choice % 2 == 0) options.label = -1;
    if (choice % 5 == 0) options.ignore_case = true;
    if (choice % 7 == 0) options.fields = {{"x", {0}, static_cast<tl::DType>(choice / 7 % 12)}};
    tl::set_warning_handler([](std::string_view /*warning*/) {});
    const tl::CsvTable table = tl::open_csv(write(bytes), options);
    require(tl::CsvLayout::parse(table.layout().to_string()) == table.layout());
    read_ends(table);
    require(tl::open_csv("input", {.like = table.layout(), .missing = options.missing}).size() > 0);
    require(tl::open_csv({"input", "input"}, options).size() > 0);
    require(std::ssize(table.strings(0)) == table.size());
}

void csv_layout(std::string_view bytes) {
    const tl::CsvLayout layout = tl::CsvLayout::load(write(bytes));
    require(tl::CsvLayout::parse(layout.to_string()).to_string() == layout.to_string());
    read_ends(tl::open_csv(write("a,b,c\n1,x,2\n"), {.like = layout}));
}

void datarepo(std::string_view bytes) {
    write(std::string(48, 'x'), "input.data");
    read_ends(tl::open_datarepo(write(bytes, "input.json")));
}

void image(std::string_view bytes) {
    std::filesystem::create_directory("images");
    write(bytes, "images/a.png");
    read_ends(tl::open_images("images", {.height = 5, .width = 7, .crop = tl::RandomResizedCrop{}, .background = 9}));
    read_ends(tl::open_image("images/a.png"));
    read_ends(tl::transformed(tl::open_files("images/a.png"),
                              {tl::on("image", tl::decode_image({.channels = 1}), tl::resize_shorter(6),
                                      tl::random_crop(7, 7, 2, tl::Reflect{})),
                               tl::on_copy("image", "mask", tl::decode_mask(), tl::follow("image"))}));
}

void pnm(std::string_view bytes) {
    const tl::PnmImage read = tl::read_pnm(write(bytes));
    require(std::ssize(read.values) == read.shape.elements());
}

void state(std::string_view bytes) {
    const std::string line = tl::LoaderState::parse(bytes).to_string();
    require(tl::LoaderState::parse(line).to_string() == line);
}

void tokens(std::string_view bytes) {
    constexpr tl::DType types[] = {tl::DType::u16, tl::DType::u8, tl::DType::i32, tl::DType::i64};
    constexpr tl::Index skips[] = {0, 3, 1024};
    tl::set_warning_handler([](std::string_view /*warning*/) {});
    const char* file = write(bytes);
    for (const tl::DType dtype : types) {
        for (const tl::Index skip : skips) {
            try {
                read_ends(tl::open_tokens(file, {.length = 2, .dtype = dtype, .skip = skip}));
            } catch (const tl::Error&) {
                continue; // Other options may fit the file.
            }
        }
    }
    read_ends(tl::open_records(file, {{"x", tl::DType::u16}}));
}

void token_index(std::string_view bytes) {
    tl::set_warning_handler([](std::string_view /*warning*/) {});
    write(bytes, "input.idx");
    read_ends(tl::open_tokens(write(std::string(36, '\1'), "input.bin"), {.length = 2}));
}

void documents(std::string_view bytes) {
    constexpr tl::DType types[] = {tl::DType::u16, tl::DType::u8, tl::DType::i32, tl::DType::i64};
    const std::size_t choice = bytes.size();
    tl::DocumentOptions options{
        .dtype = types[choice / 8 % 4], .skip = choice % 3 == 0 ? 3 : 0, .raw = choice % 5 == 0};
    if (choice % 7 < 4)
        options.end_token = '\n';
    else
        options.start_token = 0;
    tl::set_warning_handler([](std::string_view /*warning*/) {});
    const tl::AnyDataset data = tl::open_documents(write(bytes), options);
    for (auto& batch : tl::DataLoader(data, {.batch_size = 64, .workers = 0, .slots = 1}))
        for (const std::int32_t length : batch.lengths("tokens")) require(length > 0);
}

void megatron(std::string_view bytes) {
    tl::set_warning_handler([](std::string_view /*warning*/) {});
    write(std::string(36, '\1'), "input.bin");
    read_ends(tl::open_megatron(write(bytes, "input.idx")));
    read_ends(tl::open_megatron("input", {.modes = true}));
}

/// It appends the checksum, without which nothing after the first line would be read.
void checkpoint(std::string_view bytes) {
    tl::nn::Graph graph;
    graph.output(tl::nn::identity(graph, graph.parameter("p", {1, 2}, {0, 0})));
    tl::nn::Model<tl::Reference> model(graph);
    const std::uint64_t sum = tl::nn::detail::checksum(bytes);
    const std::string file = std::string(bytes).append(reinterpret_cast<const char*>(&sum), sizeof sum);
    static_cast<void>(tl::nn::load_checkpoint(write(file), model));
    model.metrics();
    model.update(tl::nn::Sgd{});
    model.update(tl::nn::Adam{});
}

const std::map<std::string, void (*)(std::string_view)> targets{
    {"csv", csv},
    {"csv_layout", csv_layout},
    {"checkpoint", checkpoint},
    {"datarepo", datarepo},
    {"documents", documents},
    {"image", image},
    {"megatron", megatron},
    {"pnm", pnm},
    {"state", state},
    {"tokens", tokens},
    {"token_index", token_index},
    {"idx", [](std::string_view bytes) { read_ends(tl::open_idx(write(bytes))); }},
    {"npy", [](std::string_view bytes) { read_ends(tl::open_npy(write(bytes))); }},
    {"onnx", [](std::string_view bytes) { tl::onnx::load(write(bytes)).summary(); }}};

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    static const auto target = targets.at(std::getenv("FUZZ_TARGET"));
    target({reinterpret_cast<const char*>(data), size});
    return 0;
} catch (const tl::Error&) {
    return 0;
}
