// The functions and variables in the PTX of one object file. Their insides are read only when a kernel that uses them
// is launched, so that what the interpreter does not know stops only that kernel.
#pragma once

#include "tokens.hpp"

#include <map>

namespace ptx {

/// A kernel or a device function. The lists are without their brackets.
struct Function {
    Tokens results;
    Tokens parameters;
    Tokens directives; ///< What stands between the parameters and the body, such as `.maxntid 256, 1, 1`.
    Tokens body;
};

class Module {
public:
    /// The text must outlive the module.
    explicit Module(std::string_view text);
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    const Function& function(std::string_view name) const;
    /// The declaration of a variable that lies outside every function.
    Tokens variable(std::string_view name) const;

private:
    void read_function(Tokens& source);
    void read_variable(Tokens declaration);

    std::vector<std::string_view> tokens_;
    std::map<std::string_view, Function> functions_;
    std::map<std::string_view, Tokens> variables_;
};

struct Declaration {
    std::string_view name; ///< It points into the text, so its address tells this declaration from every other.
    Space space = Space::local;
    std::size_t alignment = 0;
    std::size_t bytes = 0;
    std::vector<std::byte> initial_value; ///< The bytes after these are zero.
};

/// Reads a declaration such as `.const .align 4 .b8 table[8] = {1, 2}`.
Declaration read_declaration(Tokens& source);

} // namespace ptx
