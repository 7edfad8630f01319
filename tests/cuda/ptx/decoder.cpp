#include "decoder.hpp"

#include "semantics.hpp"

#include <set>

namespace ptx {
namespace {

constexpr std::size_t max_block_threads = 1024;
constexpr int max_call_depth = 32;

/// Reads a list of parameters or results.
std::vector<Declaration> read_declarations(Tokens list) {
    std::vector<Declaration> declarations;
    while (!list.empty()) {
        declarations.push_back(read_declaration(list));
        list.take_if(",");
    }
    return declarations;
}

/// Reads what __launch_bounds__ becomes.
std::size_t read_max_threads(Tokens directives) {
    std::size_t threads = max_block_threads;
    while (!directives.empty()) {
        if (directives.take_if(".maxntid")) {
            threads = directives.take_number();
            while (directives.take_if(",")) threads *= directives.take_number();
        } else if (directives.take_if(".minnctapersm") || directives.take_if(".maxnreg")) {
            directives.take_number(); // These only guide the allocation of a GPU's registers.
        } else {
            throw Fault("unknown directive " + in_quotes(directives.peek()));
        }
    }
    return threads;
}

/// Appends one function's body to the kernel's code. It handles declarations and the flow of control itself.
class BodyDecoder {
public:
    BodyDecoder(const Module& module, Kernel& kernel, Symbols& symbols, int call_depth)
        : module_(module), kernel_(kernel), symbols_(symbols), call_depth_(call_depth) {}

    void decode(Tokens body) {
        while (!body.empty()) {
            if (body.take_if("{"))
                symbols_.open_scope();
            else if (body.take_if("}"))
                symbols_.close_scope();
            else if (body.peek(1) == ":")
                decode_label(body);
            else
                decode_statement(body.take_until(";"));
        }
        place_label(end_label);
        for (const auto& label : labels_)
            if (!placed_.contains(label.first)) throw Fault("unknown label " + in_quotes(label.first));
    }

private:
    /// It is where `ret` goes. No label in the text can have this name.
    static constexpr std::string_view end_label = "the end";

    /// A label's slot holds the index of an instruction, and may be handed out before that is known.
    Slot label_slot(std::string_view name) {
        if (!labels_.contains(name)) labels_[name] = symbols_.new_slot();
        return labels_[name];
    }

    void place_label(std::string_view name) {
        if (!placed_.insert(name).second) throw Fault("the label " + in_quotes(name) + " is defined twice");
        const Slot slot = label_slot(name);
        kernel_.initial_registers[slot] = kernel_.code.size();
    }

    void decode_label(Tokens& body) {
        const std::string_view name = body.take();
        body.expect(":");
        if (!body.take_if(".branchtargets")) return place_label(name);

        std::vector<Slot> table;
        do table.push_back(label_slot(body.take()));
        while (body.take_if(","));
        body.expect(";");
        symbols_.bind(name, symbols_.literal(kernel_.branch_tables.size()));
        kernel_.branch_tables.push_back(table);
    }

    void decode_statement(Tokens source) {
        const std::string text = source.text();
        try {
            if (source.peek() == ".pragma") return; // It is a hint to the optimiser.
            if (source.peek() == ".reg" || source.peek().starts_with(".reg.")) return declare_registers(source);
            if (source.peek().starts_with('.')) return declare_variable(source);
            decode_instruction(Statement(source, symbols_), text);
        } catch (const Fault& fault) {
            throw Fault(fault.what() + (", in " + in_quotes(text)));
        }
    }

    /// Reads `.reg .b32 a, b` or `.reg .b32 %r<9>`, which declares %r0 to %r8. Every slot is wide enough for any type.
    void declare_registers(Tokens source) {
        if (source.take() == ".reg") source.take();
        do {
            const std::string name(source.take());
            if (source.take_if("<")) {
                const Bits count = source.take_number();
                source.expect(">");
                for (Bits i = 0; i < count; ++i) symbols_.bind(name + std::to_string(i), symbols_.new_slot());
            } else {
                symbols_.bind(name, symbols_.new_slot());
            }
        } while (source.take_if(","));
        source.expect_end();
    }

    void declare_variable(Tokens source) {
        Declaration declaration = read_declaration(source);
        source.expect_end();
        if (declaration.space == Space::parameter) declaration.space = Space::argument;
        symbols_.bind(declaration.name, symbols_.allocate(declaration));
    }

    void decode_instruction(Statement statement, const std::string& text) {
        if (statement.opcode() == "call") return decode_call(statement, text);
        if (!decode_flow(statement) && !decode_operation(statement))
            throw Fault("unknown instruction " + in_quotes(statement.opcode()));
        emit(statement, text);
    }

    void emit(const Statement& statement, const std::string& text) {
        statement.expect_end();
        kernel_.code.push_back(statement.instruction);
        kernel_.texts.push_back(text);
    }

    bool decode_flow(Statement& statement) {
        const std::string_view opcode = statement.opcode();
        Flow& flow = statement.instruction.flow;
        if (opcode == "exit" || (opcode == "ret" && call_depth_ == 0)) {
            flow = Flow::exit;
        } else if (opcode == "bra" || opcode == "ret") {
            flow = Flow::branch;
            statement.append(label_slot(opcode == "ret" ? end_label : statement.operands.take()));
        } else if (opcode == "brx" && statement.take("idx")) {
            flow = Flow::indexed_branch;
            statement.read_values(2);
        } else if ((opcode == "bar" || opcode == "barrier") && statement.take("sync")) {
            flow = Flow::barrier;
            statement.take("cta");
            statement.take("aligned");
            statement.operands.expect("0"); // This is the barrier of __syncthreads.
            kernel_.has_barrier = true;
        } else if (opcode == "trap") {
            statement.instruction.execute = [](const Instruction&, Thread&) { throw Fault("the kernel trapped"); };
        } else {
            return false;
        }
        statement.take("uni"); // It promises that the threads of a warp go the same way.
        return true;
    }

    /// Reads `call (result), function, (arguments)`. It becomes the function's body, after a branch around that body
    /// for the threads whose guard is false.
    void decode_call(Statement& call, const std::string& text) {
        if (call_depth_ == max_call_depth) throw Fault("recursion is not supported");
        call.take("uni");
        const std::vector<Slot> results = read_arguments(call.operands);
        const Function& function = module_.function(call.operands.take());
        call.operands.take_if(",");
        const std::vector<Slot> arguments = read_arguments(call.operands);

        BodyDecoder callee(module_, kernel_, symbols_, call_depth_ + 1);
        call.instruction.flow = Flow::branch;
        call.instruction.runs_if = !call.instruction.runs_if;
        call.append(callee.label_slot(end_label));
        emit(call, text);

        symbols_.open_scope();
        bind_arguments(function.results, results);
        bind_arguments(function.parameters, arguments);
        callee.decode(function.body);
        symbols_.close_scope();
    }

    std::vector<Slot> read_arguments(Tokens& source) {
        std::vector<Slot> slots;
        if (!source.take_if("(")) return slots;
        while (!source.take_if(")")) {
            slots.push_back(symbols_.find(source.take()));
            source.take_if(",");
        }
        source.take_if(",");
        return slots;
    }

    /// The function's names for its parameters come to mean the caller's variables.
    void bind_arguments(Tokens list, const std::vector<Slot>& slots) {
        const std::vector<Declaration> declarations = read_declarations(list);
        if (declarations.size() != slots.size()) throw Fault("the call does not fit the function");
        for (std::size_t i = 0; i < slots.size(); ++i) symbols_.bind(declarations[i].name, slots[i]);
    }

    const Module& module_;
    Kernel& kernel_;
    Symbols& symbols_;
    int call_depth_;
    std::map<std::string_view, Slot> labels_;
    std::set<std::string_view> placed_;
};

} // namespace

Kernel decode_kernel(const Module& module, std::string_view mangled_name) {
    const Function& entry = module.function(mangled_name);
    Kernel kernel;
    kernel.max_threads = read_max_threads(entry.directives);

    Symbols symbols(module, kernel);
    for (const Declaration& parameter : read_declarations(entry.parameters))
        symbols.bind(parameter.name, symbols.allocate(parameter));
    kernel.parameter_count = kernel.variables.size();

    BodyDecoder(module, kernel, symbols, 0).decode(entry.body);
    // A thread may also end by running past the last statement.
    kernel.code.push_back({.guard = symbols.literal(1), .flow = Flow::exit});
    kernel.texts.emplace_back("exit");
    return kernel;
}

} // namespace ptx
