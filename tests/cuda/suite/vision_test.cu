// The vision steps and mixing on Cuda.
#include "cuda/architectures.cuh"

#include "contract/vision_test.cpp" // NOLINT(bugprone-suspicious-include)

TEST_CASE("recipes whose steps all have kernels keep their data resident, and others stream") {
    tl::Rng rng(1);
    const tl::AnyDataset data = noisy_images(rng, 4, 8, 8, 3, "HWC");
    tl::LoaderOptions options{.transforms = {tl::on("image", tl::random_resized_crop(6, 6), tl::resize(8, 8),
                                                    tl::random_crop(8, 8, 2, tl::Reflect{}), tl::random_flip(),
                                                    tl::normalize(1, 2), tl::cutout(3), tl::channels_first()),
                                             tl::on("label", tl::one_hot(5), tl::smooth_labels(0.1))},
                              .mixing = {.mixup = 0.2, .cutmix = 1}};
    CHECK(Loader<Cuda>(data, options).stats().residency == tl::Residency::device);
    options.transforms.insert(options.transforms.begin(), tl::on("image", tl::equalize()));
    CHECK(Loader<Cuda>(data, options).stats().residency == tl::Residency::host);
    CHECK_ERROR("has a step without a kernel", Loader<Cuda>(data, options, {.residency = tl::Residency::device}));
}
