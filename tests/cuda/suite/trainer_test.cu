// The Trainer on Cuda.
#include "cuda/architectures.cuh"

#include <tensorloader/train/trainer.hpp>

#include <memory>
#include <thread>

namespace {

/// Notes the values that it is given, and the device that is current meanwhile.
class DeviceWitness final : public tl::Framework<Cuda> {
public:
    DeviceWitness(List& values, List& devices) : values_(values), devices_(devices) {}

    void start(tl::Phase /*phase*/, Index /*epoch*/) override {}
    void take(const tl::Batch<Cuda>& batch) override {
        devices_.push_back(gpu::current_device());
        values_ = std::move(values_) + xs(batch);
    }
    tl::nn::Metrics status() override { return {}; }
    void save(const std::filesystem::path& /*path*/) override {}

private:
    List& values_;
    List& devices_;
};

} // namespace

TEST_CASE("a trainer's thread is on the device of the thread that made it, and no thread uses another") {
    int count = 0;
    REQUIRE(cudaGetDeviceCount(&count) == cudaSuccess);
    const int last_device = count - 1;
    List values;
    List devices;
    tl::FrameworkRegistry<Cuda> registry;
    registry.add("witness", [&](const tl::Schema& /*schema*/, const tl::TrainerOptions& /*options*/,
                                const Cuda& /*arch*/) { return std::make_unique<DeviceWitness>(values, devices); });
#ifdef STAND_IN
    const long earlier_uses = stand_in::counts().uses_of_device[0];
#endif

    std::thread([&] {
        cudaSetDevice(last_device);
        const tl::TrainerOptions options{
            .framework = "witness", .inputs = {"x"}, .training_samples = 6, .batch_size = 2};
        tl::Trainer<Cuda> trainer({{"x", DType::i64, {}}}, options, registry);
        std::thread([&] {
            for (Index x = 0; x < 6; ++x) CHECK(trainer.push({x}));
        }).join();
        trainer.wait();
    }).join();

    CHECK(values == iota(6));
    CHECK(devices == List(3, last_device));
#ifdef STAND_IN
    CHECK(stand_in::counts().uses_of_device[0] == earlier_uses);
#endif
}
