// The passes of operators that change only the shape.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn::detail {

inline void copy_forward(const Step& step) { step.math.run(copy(step.x().data, {step.y().data}, step.y().size())); }
inline void copy_backward(const Step& step) {
    step.math.run(copy(step.y().gradient, step.x().target(), step.y().size()));
}

} // namespace tensorloader::nn::detail
