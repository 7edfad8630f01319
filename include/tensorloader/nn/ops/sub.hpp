// Sub: a - b, with broadcasting.
#pragma once

#include <tensorloader/nn/families/arithmetic.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_sub() {
    return define_arithmetic("Sub", Term::x_minus_y, [](const Step& step) {
        step.send_back(0, Term::x, {step.y().slopes()});
        step.send_back(1, Term::x, {step.y().slopes()}, -1);
    });
}

} // namespace detail

inline std::string sub(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, detail::define_sub(), {a, b});
}

} // namespace tensorloader::nn
