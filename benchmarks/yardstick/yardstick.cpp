// Prints the loader's speed as a fraction of AVX2 loops that are each tuned for exactly one shape. The loops are
// something to measure against, not something to copy: they read past their rows and check nothing.
//
// Run it on two cores: taskset -c 0,1 yardstick
#include "cifar.hpp"
#include "comparison.hpp"
#include "mnist.hpp"
#include "tabular.hpp"
#include "tuning.hpp"

#include <cstdint>
#include <cstdio>
#include <exception>
#include <initializer_list>

namespace {

using yardstick::allocate;
using yardstick::allocate_noise;
using yardstick::Pages;
namespace cifar = yardstick::cifar;
namespace mnist = yardstick::mnist;
namespace tabular = yardstick::tabular;

/// Each buffer has room for the largest batch that any workload writes to it.
yardstick::Outputs allocate_outputs() {
    yardstick::Outputs outputs{};
    for (float*& samples : outputs.samples)
        samples = allocate<float>(cifar::batch_size * cifar::image_bytes, Pages::huge);
    for (float*& targets : outputs.targets) targets = allocate<float>(tabular::batch_size, Pages::small);
    for (std::int64_t*& labels : outputs.labels) labels = allocate<std::int64_t>(cifar::batch_size, Pages::small);
    return outputs;
}

} // namespace

int main() try {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
        std::fprintf(stderr, "yardstick: the tuned loops need AVX2 and FMA, which this processor lacks. "
                             "The throughput benchmark runs on any processor.\n");
        return 1;
    }

    const yardstick::Outputs outputs = allocate_outputs();
    // The mnist and cifar workloads read the same two arrays, each of which is as long as the larger need.
    const auto* pixels = allocate_noise<std::uint8_t>(cifar::samples * cifar::image_bytes);
    const auto* classes = allocate_noise<std::uint8_t>(mnist::samples);
    const auto* features = allocate_noise<float>(tabular::samples * tabular::columns);
    const auto* values = allocate_noise<float>(tabular::samples);

    for (const int threads : {1, yardstick::most_threads}) {
        const double on_mnist = mnist::compare(pixels, classes, outputs, threads);
        const double on_tabular = tabular::compare(features, values, outputs, threads);
        const double on_cifar = cifar::compare(pixels, classes, outputs, threads);
        constexpr std::size_t small_batch = 16;
        const double on_small_mnist = mnist::compare(pixels, classes, outputs, threads, small_batch);
        const double on_small_tabular = tabular::compare(features, values, outputs, threads, small_batch);
        const double on_narrow = tabular::compare_narrow(features, values, outputs, threads);
        std::printf("%s: mnist %.2f tabular %.2f cifar %.2f mnist-batch-16 %.2f tabular-batch-16 %.2f rows-of-7 %.2f\n",
                    threads == 1 ? "one-thread" : "two-cores", on_mnist, on_tabular, on_cifar, on_small_mnist,
                    on_small_tabular, on_narrow);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
