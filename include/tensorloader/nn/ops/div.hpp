// Div: a / b, with broadcasting.
#pragma once

#include <tensorloader/nn/families/arithmetic.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_div() {
    return define_arithmetic("Div", Term::x_over_y, [](const Step& step) {
        step.send_back(0, Term::x_over_y, {step.y().slopes(), step.x(1).values()});
        step.send_back(1, Term::x_times_y_over_z, {step.y().slopes(), step.y().values(), step.x(1).values()}, -1);
    });
}

} // namespace detail

inline std::string div(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, detail::define_div(), {a, b});
}

} // namespace tensorloader::nn
