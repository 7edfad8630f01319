// Arithmetic in single and double precision. The host computes it, since both follow IEEE 754. Where the manual allows
// an approximation, the result here is the host's, which may differ from a GPU's in the last bits.
#include "semantics.hpp"

#include <cfenv>
#include <limits>

namespace ptx {
namespace floats {
namespace {

template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T multiply_add(T a, T b, T c) { return std::fma(a, b, c); }
template <class T> T divide(T a, T b) { return a / b; }
template <class T> T reciprocal(T a) { return 1 / a; }
template <class T> T root(T a) { return std::sqrt(a); }
template <class T> T reciprocal_root(T a) { return 1 / std::sqrt(a); }
template <class T> T power_of_two(T a) { return std::exp2(a); }
template <class T> T logarithm(T a) { return std::log2(a); }
template <class T> T sine(T a) { return std::sin(a); }
template <class T> T cosine(T a) { return std::cos(a); }
template <class T> T hyperbolic_tangent(T a) { return std::tanh(a); }
template <class T> T negate(T a) { return -a; }
template <class T> T absolute(T a) { return std::fabs(a); }
template <class T> T copy_sign(T sign, T magnitude) { return std::copysign(magnitude, sign); }

// These two prefer a number to a NaN, and count -0 as less than +0.
template <class T> T minimum(T a, T b) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
    return a < b || (a == b && std::signbit(a)) ? a : b;
}

template <class T> T maximum(T a, T b) { return -minimum(-a, -b); }

/// What the modifier `.NaN` makes of `min` and `max`.
template <class T, T (*choose)(T, T)> T unless_nan(T a, T b) {
    return std::isnan(a) || std::isnan(b) ? std::numeric_limits<T>::quiet_NaN() : choose(a, b);
}

/// The host rounds in the given direction while this exists.
class HostRounding {
public:
    explicit HostRounding(Rounding rounding) : changed_(rounding != Rounding::nearest_even) {
        if (rounding == Rounding::toward_zero) std::fesetround(FE_TOWARDZERO);
        if (rounding == Rounding::down) std::fesetround(FE_DOWNWARD);
        if (rounding == Rounding::up) std::fesetround(FE_UPWARD);
    }
    HostRounding(const HostRounding&) = delete;
    HostRounding& operator=(const HostRounding&) = delete;
    ~HostRounding() {
        if (changed_) std::fesetround(FE_TONEAREST);
    }

private:
    bool changed_;
};

template <auto function, class T, std::size_t... index>
void call_with_modifiers(std::index_sequence<index...> /*indices*/, const Instruction& instruction, Thread& thread) {
    const HostRounding rounding(instruction.rounding);
    T result = function(flushed(instruction, thread.get<T>(instruction.operands[index + 1]))...);
    if (instruction.saturates) result = clamp_to_unit(result);
    thread.set(instruction.operands[0], with_gpu_nan(flushed(instruction, result)));
}

/// It is like `compute`, but obeys the rounding, `.ftz` and `.sat`.
template <class T, auto function> bool compute_float(Statement& statement) {
    statement.instruction.flushes_subnormals = statement.take("ftz");
    statement.read_values(1 + input_count(function));
    statement.instruction.execute = [](const Instruction& instruction, Thread& thread) {
        call_with_modifiers<function, T>(std::make_index_sequence<input_count(function)>{}, instruction, thread);
    };
    return true;
}

template <class T, auto function> bool compute_rounded(Statement& statement) {
    statement.instruction.rounding = statement.take_rounding().value_or(Rounding::nearest_even);
    statement.instruction.saturates = statement.take("sat");
    return compute_float<T, function>(statement);
}

template <class T, auto function> bool compute_approximate(Statement& statement) {
    if (statement.take_any({"approx", "full"})) return compute_float<T, function>(statement);
    return compute_rounded<T, function>(statement);
}

template <class T, T (*choose)(T, T)> bool compute_extreme(Statement& statement) {
    if (statement.take("NaN")) return compute_float<T, unless_nan<T, choose>>(statement);
    return compute_float<T, choose>(statement);
}

template <class T> bool decode(Statement& statement) {
    const std::string_view opcode = statement.opcode();
    if (opcode == "add") return compute_rounded<T, add<T>>(statement);
    if (opcode == "sub") return compute_rounded<T, subtract<T>>(statement);
    if (opcode == "mul") return compute_rounded<T, multiply<T>>(statement);
    if (opcode == "fma" || opcode == "mad") return compute_rounded<T, multiply_add<T>>(statement);
    if (opcode == "div") return compute_approximate<T, divide<T>>(statement);
    if (opcode == "rcp") return compute_approximate<T, reciprocal<T>>(statement);
    if (opcode == "sqrt") return compute_approximate<T, root<T>>(statement);
    if (opcode == "rsqrt") return compute_approximate<T, reciprocal_root<T>>(statement);
    if (opcode == "ex2") return compute_approximate<T, power_of_two<T>>(statement);
    if (opcode == "lg2") return compute_approximate<T, logarithm<T>>(statement);
    if (opcode == "sin") return compute_approximate<T, sine<T>>(statement);
    if (opcode == "cos") return compute_approximate<T, cosine<T>>(statement);
    if (opcode == "tanh") return compute_approximate<T, hyperbolic_tangent<T>>(statement);
    if (opcode == "min") return compute_extreme<T, minimum<T>>(statement);
    if (opcode == "max") return compute_extreme<T, maximum<T>>(statement);
    if (opcode == "neg") return compute_float<T, negate<T>>(statement);
    if (opcode == "abs") return compute_float<T, absolute<T>>(statement);
    if (opcode == "copysign") return compute<copy_sign<T>>(statement);
    return false;
}

} // namespace
} // namespace floats

bool decode_float(Statement& statement) {
    return with_float_type(statement.take_type(), [&]<class T>(T) { return floats::decode<T>(statement); });
}

} // namespace ptx
