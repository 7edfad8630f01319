#include "support/loading.hpp"
#include "support/scratch_folder.hpp"

#include <tensorloader/io/datarepo.hpp>

namespace datarepo {

/// Two samples of 7 bytes, whose values count from 1.
inline tl::AnyDataset with_caps(const std::string& caps,
                                const std::string& counts = R"("total_samples": 2, "sample_size": 7)") {
    const ScratchFolder folder;
    folder.write("r.data", std::string("\1\2\0\3\0\4\0\5\6\0\7\0\10\0", 14));
    return tl::open_datarepo(folder.write("r.json", R"({"gst_caps": ")" + caps + "\", " + counts + "}"));
}

const std::string usual = "other/tensors, format=(string)static, num_tensors=(int)2, "
                          "dimensions=(string)1:1:1:1.1:3:1:1, types=(string)uint8.int16";

TEST_CASE("a datarepo's dimensions are innermost first, however its caps are written") {
    for (const std::string& caps :
         {usual, std::string(R"(other/tensors,types=\"UINT8, int16\",dimensions=(string)\"1\\,1:3:0:0\";)"),
          std::string(
              R"( other/tensors , dimensions = 1:1:1:1:1:1:1:1:1.1:3, types=uint8\\,int16, framerate=30/1,)")}) {
        const tl::AnyDataset data = with_caps(caps);
        CHECK(data.schema() == tl::Schema{{"tensor0", DType::u8, {}}, {"tensor1", DType::i16, {3, 1}}});
        const auto batch =
            DataLoader(data, {.batch_size = 2, .transforms = {tl::on("tensor1", tl::cast(DType::i64))}}).next();
        CHECK(values<Index>(batch, "tensor1") == List{2, 3, 4, 6, 7, 8});
        CHECK(values<std::uint8_t>(DataLoader(data, {.batch_size = 2}, tl::Reference{}).next(), "tensor0") ==
              std::vector<std::uint8_t>{1, 5});
    }
    CHECK(with_caps("other/tensor, dimension=7, type=int8").schema() == tl::Schema{{"tensor0", DType::i8, {7}}});
}

TEST_CASE("a datarepo of another kind, or that does not add up, is refused by name") {
    CHECK_ERROR("r.json: its tensors are flexible",
                with_caps("other/tensors, format=(string)flexible", R"("total_samples": 2)"));
    CHECK_ERROR("its tensors are sparse", with_caps("other/tensors, format=sparse"));
    CHECK_ERROR("it holds video/x-raw", with_caps("video/x-raw, format=(string)RGB"));
    CHECK_ERROR("unknown type \"complex\"", with_caps("other/tensors, dimensions=7, types=complex"));
    CHECK_ERROR("1 dimensions, 1 types, and num_tensors=2",
                with_caps("other/tensors, num_tensors=2, dimensions=7, types=int8"));
    CHECK_ERROR("\"7x1\" are not whole numbers", with_caps("other/tensors, dimensions=7x1, types=int8"));
    CHECK_ERROR("\"0 7\" are not whole numbers", with_caps("other/tensors, dimensions=0 7, types=int8"));
    CHECK_ERROR("64 GiB", with_caps("other/tensors, dimensions=999999999:999999, types=int8"));
    CHECK_ERROR("sample_size is 8, but the caps' tensors take 7",
                with_caps(usual, R"("total_samples": 2, "sample_size": 8)"));
    CHECK_ERROR("r.data: it has 14 bytes, which are not 3 samples of 7",
                with_caps(usual, R"("total_samples": 3, "sample_size": 7)"));
    CHECK_ERROR("\"total_samples\" is missing, or", with_caps(usual, R"("total_samples": -2, "sample_size": 7)"));
    CHECK_ERROR("parse error at line 1", with_caps(usual, ","));
}

TEST_CASE("a saved datarepo has NNStreamer's bytes, and a failed save changes nothing") {
    const ScratchFolder folder;
    const auto data = tl::zip(tl::array(std::vector<std::uint8_t>{1, 5}, {2}, "a"),
                              tl::array(std::vector<std::int16_t>{2, 3, 4, 6, 7, 8}, {2, 3, 1}, "b"));
    tl::save_datarepo(data, folder.path / "r.json");
    const auto broken = tl::generate(1, data.schema(), [](Index, tl::Row) { throw std::runtime_error("broken"); });
    CHECK_ERROR("varies in length", tl::save_datarepo(tl::ragged(iota(2), List{0, 2}, "x"), folder.path / "r.json"));
    CHECK_ERROR("broken", tl::save_datarepo(broken, folder.path / "r.json"));
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 2);
    CHECK(folder.read("r.data") == std::string("\1\2\0\3\0\4\0\5\6\0\7\0\10\0", 14));
    check_mentions(folder.read("r.json"),
                   "num_tensors=(int)2, dimensions=(string)1:1:1:1.1:3:1:1, types=(string)uint8.int16", __LINE__);
    CHECK(tl::open_datarepo(folder.path / "r.json", {.names = {"a", "b"}}).schema() == data.schema());
    CHECK_ERROR("ends in .json", tl::save_datarepo(data, folder.path / "r.test"));
    folder.write("r.bin", "x");
    CHECK_ERROR("r.bin could be taken", tl::save_datarepo(data, folder.path / "r.json"));
    CHECK_ERROR("Name their file", tl::open_datarepo(folder.path / "r.json"));
    CHECK(tl::open_datarepo(folder.path / "r.json", {.data = folder.path / "r.data"}).size() == 2);
}

// The expected values are NumPy's.
TEST_CASE("NNStreamer's MNIST repo has its published sums" * doctest::test_suite("public files")) {
    const tl::AnyDataset data = tl::open_datarepo(DATA_DIR "/datarepo/mnist.json");
    const auto batch = DataLoader(data, {.batch_size = 1000}).next();
    const auto pixels = batch.get<float>("tensor0");
    const auto labels = batch.get<float>("tensor1");
    CHECK(pixels.shape() == tl::Shape{1000, 784, 1, 1});
    CHECK(std::accumulate(pixels.begin(), pixels.end(), 0.) == 25637533);
    CHECK(std::accumulate(labels.begin(), labels.end(), 0.) == 1000);
    CHECK(labels(0, 5, 0, 0) == 1);
}

} // namespace datarepo
