// Add: a + b, with broadcasting.
#pragma once

#include <tensorloader/nn/families/arithmetic.hpp>

namespace tensorloader::nn {
namespace detail {

inline SharedDefinition define_add() {
    return define_arithmetic("Add", Term::x_plus_y, [](const Step& step) {
        step.send_back(0, Term::x, {step.y().slopes()});
        step.send_back(1, Term::x, {step.y().slopes()});
    });
}

} // namespace detail

inline std::string add(Graph& graph, const std::string& a, const std::string& b) {
    return detail::add_node(graph, detail::define_add(), {a, b});
}

} // namespace tensorloader::nn
