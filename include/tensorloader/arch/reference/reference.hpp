// The architecture that the others are tested against: plain loops in the caller's thread, with no kernel of theirs.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/core/tensor_view.hpp>

#include <memory>

namespace tensorloader {

/// Makes batches in a way that is slow and plainly right. It starts no threads, whatever `workers` says.
struct Reference {};

namespace detail {

std::unique_ptr<Backend> make_reference_backend(const SharedPipeline& pipeline);

template <> struct ArchTraits<Reference> {
    template <class T> using View = TensorView<T>;
    static std::unique_ptr<Backend> make_backend(const Reference& /*arch*/, const SharedPipeline& pipeline) {
        return make_reference_backend(pipeline);
    }
};

} // namespace detail
} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/arch/reference/reference.ipp>
#endif
