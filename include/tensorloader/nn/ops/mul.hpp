// Mul: a * b, with broadcasting.
#pragma once

#include <tensorloader/nn/families/arithmetic.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_mul() {
    return define_arithmetic("Mul", Term::x_times_y, [](const Step& step) {
        step.send_back(0, Term::x_times_y, {step.y().slopes(), step.x(1).values()});
        step.send_back(1, Term::x_times_y, {step.y().slopes(), step.x(0).values()});
    });
}

} // namespace detail

inline std::string mul(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, detail::define_mul(), {a, b});
}

} // namespace tensorloader::nn
