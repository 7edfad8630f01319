#include "module.hpp"

#include "fault.hpp"

namespace ptx {
namespace {

bool is_linkage(std::string_view word) { return word == ".visible" || word == ".weak" || word == ".extern"; }

void read_initial_value(Tokens& source, std::size_t element_bytes, std::vector<std::byte>& bytes) {
    const bool is_list = source.take_if("{");
    do {
        const Bits element = source.take_number();
        for (std::size_t i = 0; i < element_bytes; ++i) bytes.push_back(static_cast<std::byte>(element >> 8 * i));
    } while (is_list && source.take_if(","));
    if (is_list) source.expect("}");
}

} // namespace

Module::Module(std::string_view text) : tokens_(tokenise(text)) {
    Tokens source(tokens_);
    while (!source.empty()) {
        const std::string_view word = source.peek();
        if (is_linkage(word)) {
            source.take();
        } else if (source.take_if(".entry") || source.take_if(".func")) {
            read_function(source);
        } else if (source.take_if(".section")) { // It holds information for a debugger.
            source.take_until("{");
            source.take_until("}");
        } else if (space_named(word.substr(1))) {
            read_variable(source.take_until(";"));
        } else {
            throw Fault("unknown directive " + in_quotes(word));
        }
    }
}

void Module::read_function(Tokens& source) {
    Function function;
    if (source.take_if("(")) function.results = source.take_until(")");
    const std::string_view name = source.take();
    if (source.take_if("(")) function.parameters = source.take_until(")");

    source.take_if(".noreturn");
    if (source.take_if(";")) return; // The function is only declared here.
    function.directives = source.take_until("{");
    function.body = source.take_until("}");
    functions_[name] = function;
}

void Module::read_variable(Tokens declaration) {
    Tokens rest = declaration;
    while (rest.peek().starts_with('.') || rest.at_number()) rest.take();
    variables_[rest.take()] = declaration;
}

const Function& Module::function(std::string_view name) const {
    const auto found = functions_.find(name);
    if (found == functions_.end()) throw Fault("the PTX does not define the function " + in_quotes(name));
    return found->second;
}

Tokens Module::variable(std::string_view name) const {
    const auto found = variables_.find(name);
    if (found == variables_.end()) throw Fault("unknown name " + in_quotes(name));
    return found->second;
}

Declaration read_declaration(Tokens& source) {
    Declaration declaration;
    const std::string_view space_word = source.take();
    const std::optional<Space> space = space_named(space_word.substr(1));
    if (!space) throw Fault("unknown directive " + in_quotes(space_word));
    declaration.space = *space;

    if (source.take_if(".align")) declaration.alignment = source.take_number();
    const std::string_view type_word = source.take();
    const std::optional<Type> type = type_named(type_word.substr(1));
    if (!type) throw Fault("unknown type " + in_quotes(type_word));
    const std::size_t element_bytes = type->bits / 8;
    if (declaration.alignment == 0) declaration.alignment = element_bytes;

    // For newer GPUs, nvcc says what a pointer parameter points to. That is a hint to the optimiser.
    if (source.take_if(".ptr")) {
        source.take_if(".global");
        if (source.take_if(".align")) source.take_number();
    }

    declaration.name = source.take();
    declaration.bytes = element_bytes;
    if (source.take_if("[")) {
        if (source.peek() == "]")
            throw Fault(in_quotes(declaration.name) + " has no size. Dynamic shared memory is not supported");
        declaration.bytes *= source.take_number();
        source.expect("]");
    }
    if (source.take_if("=")) read_initial_value(source, element_bytes, declaration.initial_value);
    return declaration;
}

} // namespace ptx
